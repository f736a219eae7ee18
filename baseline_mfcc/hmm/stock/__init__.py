"""Models that Kaldi's own recipes, Vosk or the Montreal Forced Aligner made."""

from baseline_mfcc.hmm.stock.base import StockModel
from baseline_mfcc.hmm.stock.layouts import is_stock_model, open_stock_model

__all__ = ["StockModel", "is_stock_model", "open_stock_model"]
