#!/usr/bin/env bash
# The main job: AP-GMM against MFCC-HMM on Hindi. `./run.sh --help` lists the options.
exec "$(dirname "$0")/recipes/hindi_aspiration/run.sh" "$@"
