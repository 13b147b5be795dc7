# shellcheck shell=bash disable=SC2154 # follows apt-online.sh
# Prints the files of source package $1 in suite $2, from the Debian archive that the image uses.
name=$1 suite=$2

archives=$(
  update
  # shellcheck disable=SC2016 # apt's own variable
  apt-get "${options[@]}" indextargets --format '$(REPO_URI)' 'Origin: Debian' 'Label: Debian'
)
if [[ -z $archives ]]; then
  echo "E: none of the base's apt sources is a Debian archive; give the source a url instead" >&2
  exit 1
fi

entry="deb-src ${archives%%$'\n'*} $suite main contrib non-free"
echo "$entry" >/varve/source.list
options+=(-o Dir::Etc::SourceList=/varve/source.list -o Dir::Etc::SourceParts=/dev/null)
update "$entry"
cd /varve/archives || exit
apt-get "${options[@]}" source --print-uris --only-source -- "$name"
