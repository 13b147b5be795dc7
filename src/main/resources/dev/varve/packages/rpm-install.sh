# shellcheck shell=bash disable=SC2154 # follows local-packages.sh
# Installs the rpms named. Follows rpm-verify.sh. rpm takes install times from SOURCE_DATE_EPOCH.
export PYTHONDONTWRITEBYTECODE=1 PYTHONHASHSEED=0
options=(--upgrade --verbose --oldpackage --nosignature)
# This optional plugin gives scripts namespaces of their own, which takes a privileged container.
options+=(--define '__transaction_unshare %{nil}')
if grep -qs '^tsflags *=.*nodocs' /etc/dnf/dnf.conf; then
  options+=(--excludedocs)
fi
rpm "${options[@]}" "$@" "${local_files[@]}"

# Berkeley DB's shared memory, which it makes afresh.
rm -f "$(rpm --eval '%{_dbpath}')"/__db.*
