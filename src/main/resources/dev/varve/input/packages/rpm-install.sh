# shellcheck shell=bash disable=SC2154 # follows local-packages.sh
# Installs the rpms named. Follows rpm-verify.sh. VARVE_RPM_TIMES holds rpm_times.py.
export PYTHONDONTWRITEBYTECODE=1 PYTHONHASHSEED=0
options=(--upgrade --verbose --oldpackage --nosignature)
# This optional plugin gives scripts namespaces of their own, which takes a privileged container.
options+=(--define '__transaction_unshare %{nil}')
options+=(--define "_install_script_path /varve/clock:$(rpm --eval '%{_install_script_path}')")
if grep -qs '^tsflags *=.*nodocs' /etc/dnf/dnf.conf; then
  options+=(--excludedocs)
fi
# The digests of the originals have been checked, and those of the user's own files have not.
# rpm still checks each file that it writes. From version 6 on, it records the package's digest.
if [[ -d /varve/quick && ${#local_files[@]} == 0 && $(LC_ALL=C rpm --version) == 'RPM version 4.'* ]]; then
  use_quick_copies "$@"
  options+=(--nodigest)
fi
started=$(date +%s)
rpm "${options[@]}" "$@" "${local_files[@]}"

# An old rpm, such as Enterprise Linux 8's, takes no install times from SOURCE_DATE_EPOCH.
latest=$(rpm --query --all --queryformat '%{INSTALLTIME}\n' | sort -n | tail -n 1)
if ((latest >= started)); then
  read -ra python < <(sed -n '1s/^#! *//p' "$(type -P dnf)")
  "${python[@]}" -c "$VARVE_RPM_TIMES" "$started"
fi
