"""The Python library. `aspiration` exports its functions; what they return is plain JSON data."""
