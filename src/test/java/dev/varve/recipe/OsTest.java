package dev.varve.recipe;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.Test;

class OsTest {
  @Test
  void readsOsRelease() {
    Os os =
        Os.parse(
            "# comment\nID=\"almalinux\"\nID_LIKE='rhel centos fedora'\nVERSION_ID=\"8.10\"\n");

    assertThat(os).isEqualTo(new Os("almalinux", "8.10", "", List.of("rhel", "centos", "fedora")));
    assertThat(os.manager()).contains(Os.Manager.DNF);
  }

  @Test
  void aNameMeansWhatOsReleaseSays() {
    Os noble =
        Os.parse("ID=ubuntu\nID_LIKE=debian\nVERSION_ID=\"24.04\"\nVERSION_CODENAME=noble\n");

    assertThat(List.of(Os.named("Ubuntu 24.04"), Os.named("ubuntu:noble"))).containsOnly(noble);
    assertThat(noble.manager()).contains(Os.Manager.APT);
    assertThat(Os.parse("ID=debian\nVERSION_CODENAME=forky")).isEqualTo(Os.named("debian 14"));
  }

  @Test
  void otherSystemsHaveNoManager() {
    assertThat(Os.parse("ID=alpine").manager()).isEmpty();
  }
}
