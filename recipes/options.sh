# Source this after setting a recipe's defaults. As in Kaldi, `--stop-stage 2` sets stop_stage, and
# only a variable that already exists can be set. --help prints the comment at the top of the recipe.
# Every recipe also takes --overwrite and --allow-commands, and finds each in an array of its name, to pass on.

overwrite=() allow_commands=()

_refuse() {
  echo "Error: $1 See $0 --help." >&2
  exit 2
}

while (($#)); do
  case $1 in
    -h | --help) sed -n '2,/^[^#]/s/^# \{0,1\}//p' "$0" && exit ;;
    --*=*) set -- "${1%%=*}" "${1#*=}" "${@:2}" ;;
  esac
  if [[ $1 == --overwrite || $1 == --allow-commands ]]; then
    [[ ${2:-} == true || ${2:-} == false ]] || set -- "$1" true "${@:2}"
    case "$1 $2" in
      "--overwrite true") overwrite=("$1") ;;
      "--allow-commands true") allow_commands=("$1") ;;
    esac
    shift 2 && continue
  fi
  _name=${1#--} && _name=${_name//-/_}
  [[ $1 =~ ^--[a-z][a-z0-9_-]*$ && -n ${!_name+set} ]] || _refuse "there is no option $1."
  [[ -n ${2:-} ]] || _refuse "$1 needs a value."
  [[ $_name != *stage || $2 =~ ^-?(0|[1-9][0-9]*)$ ]] || _refuse "$1 needs a whole number, not $2."
  printf -v "$_name" %s "$2"
  shift 2
done

# stage N TITLE: succeeds, and announces the stage, if --stage and --stop-stage include it.
stage() {
  ((stage <= $1 && $1 <= stop_stage)) && echo "== Stage $1: $2" >&2
}

# conf FILE: the options in a conf/ file, without its comments.
conf() {
  sed 's/#.*//' "$1"
}
