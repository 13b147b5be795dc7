# shellcheck shell=bash
# Makes /varve/clock/date, for packages' scripts: rocm-core's ranks its alternative by the time.
# It starts at SOURCE_DATE_EPOCH, and goes on by a second each time, so that a wait still ends.
mkdir -p /varve/clock
echo "$SOURCE_DATE_EPOCH" >/varve/clock/now
chmod 666 /varve/clock/now
cat >/varve/clock/date <<SCRIPT
#!/bin/sh
case " \$* " in *" -"[dfrs]* | *" -u"[dfrs]* | *" --date"* | *" --file"* | *" --ref"*) ;; *)
  read -r now </varve/clock/now
  echo \$((now + 1)) >/varve/clock/now
  set -- --date "@\$now" "\$@"
esac
exec $(type -P date) "\$@"
SCRIPT
chmod 755 /varve/clock/date
