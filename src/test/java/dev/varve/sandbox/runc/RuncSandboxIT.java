package dev.varve.sandbox.runc;

import org.junit.jupiter.api.Tag;

@Tag("long")
class RuncSandboxIT extends NativeSandboxIT {
  @Override
  String runtime() {
    return "runc";
  }
}
