package dev.varve.builder.plain;

import java.util.Map;

/**
 * What a recipe starts from.
 *
 * @param user empty for root
 */
record Base(Tools tools, Map<String, String> env, String user) {
  enum Tools {
    APT,
    DNF,
    NO_TAR_OR_FIND
  }

  /** Makes the base's own layer. Its repositories and its index are the catalog's. */
  String script(Catalog catalog) {
    String common =
        """
        mkdir -p /seen /judge /home/app /etc/apt/keyrings
        cp *.py /judge
        rm -f /etc/apt/sources.list /etc/apt/sources.list.d/*
        python3 -m venv --without-pip /opt/newest
        cp -a /opt/new/* /opt/newest/lib/python3*/site-packages
        python3 -m compileall -qf /opt/newest/lib
        printf '[global]\\nindex-url = %s\\n' >/etc/pip.conf
        printf '[install]\\npre = true\\n' >/etc/eager.conf
        echo 'lib<2' >/etc/limits.txt
        echo addon >/etc/always.txt
        /usr/lib/apt/apt-helper -o APT::Sandbox::User=root download-file %s /etc/apt/keyrings/tests.asc
        """
            .formatted(catalog.index.url("simple"), catalog.system.url("key.asc"));
    return common
        + switch (tools) {
          case APT ->
              """
          printf 'ID=debian\\nVERSION_ID=13\\nVERSION_CODENAME=trixie\\n' >/usr/lib/os-release
          echo 'deb [signed-by=/etc/apt/keyrings/tests.asc] %s stable main' >/etc/apt/sources.list
          """
                  .formatted(catalog.system.url("apt"));
          case DNF ->
              """
          printf '[tests]\\nname=Tests\\nbaseurl=%s\\ngpgcheck=1\\n' >/etc/yum.repos.d/tests.repo
          mkdir -p /etc/rpm && echo '%%__transaction_unshare %%{nil}' >/etc/rpm/macros.unprivileged
          rpm --import /etc/apt/keyrings/tests.asc
          """
                  .formatted(catalog.system.url("dnf"));
          case NO_TAR_OR_FIND -> "rm /usr/bin/tar /usr/bin/find\n";
        };
  }
}
