package dev.varve.sandbox.runc;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.varve.Varve;
import dev.varve.format.oci.Account;
import dev.varve.format.oci.Json;
import dev.varve.recipe.plan.Environment;
import dev.varve.sandbox.Command;
import dev.varve.sandbox.SandboxSpec;
import dev.varve.sandbox.Toolbox;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * The {@code config.json} of a command. Both runners share one cache, so a step must find what an
 * engine gives it: its capabilities, limits, devices and host name.
 *
 * @param folder the overlay's
 * @param namespaced whether root is a user namespace's
 */
record RuntimeConfig(Path folder, Path toolbox, SandboxSpec spec, boolean namespaced) {
  private static final byte[] TEMPLATE =
      Varve.resource(RuntimeConfig.class, "config.json").getBytes(UTF_8);

  private static final List<String> DEVICES =
      List.of("null", "zero", "full", "random", "urandom", "tty");
  private static final String LOOPBACK =
      "127.0.0.1\tlocalhost\n::1\tlocalhost ip6-localhost ip6-loopback\n";

  /** The files that are mounted in {@code /etc}. On the host's network, names resolve as there. */
  Map<String, String> etc() throws IOException {
    String hosts = ofHost("/etc/hosts", LOOPBACK) + "\n127.0.0.1\tvarve\n";
    return Map.of(
        "hostname", "varve\n", "hosts", hosts, "resolv.conf", ofHost("/etc/resolv.conf", ""));
  }

  private String ofHost(String file, String otherwise) throws IOException {
    return spec.network() && Files.exists(Path.of(file))
        ? Files.readString(Path.of(file), ISO_8859_1)
        : otherwise;
  }

  byte[] of(Command command, boolean terminal) {
    ObjectNode config = Json.read(TEMPLATE, ObjectNode.class, "config.json");
    String root = folder.resolve("root").toString();
    config.putObject("root").put("path", root);
    if (!namespaced) {
      // With no cgroup to filter devices, only nodev keeps a node that a step makes from reaching
      // one. crun drops it from the root.
      // A hook must read the container's state.
      String script =
          "while read -r _; do :; done; exec /bin/mount --no-mtab -o remount,bind,nodev \"$0\"";
      config
          .putObject("hooks")
          .putArray("createContainer")
          .add(Json.tree(Map.of("path", "/bin/sh", "args", List.of("sh", "-c", script, root))));
    }
    describe(command, terminal, config.withObjectProperty("process"));
    if (!spec.network()) {
      config
          .withObjectProperty("linux")
          .withArrayProperty("namespaces")
          .addObject()
          .put("type", "network");
    }
    if (namespaced && !spec.devices().isEmpty()) {
      // A user reaches a GPU through a group of the host, which only crun can keep.
      config.putObject("annotations").put("run.oci.keep_original_groups", "1");
    }
    mount(config.withArrayProperty("mounts"));
    return Json.bytes(config);
  }

  private static void describe(Command command, boolean terminal, ObjectNode process) {
    process.put("terminal", terminal);
    Account user = command.user();
    ObjectNode ids =
        process.withObjectProperty("user").put("uid", user.uid()).put("gid", user.gid());
    user.groups().forEach(group -> ids.withArrayProperty("additionalGids").add(group));
    Toolbox.starting(command, "").forEach(process.putArray("args")::add);
    Map<String, String> defaults =
        new HashMap<>(Map.of("PATH", Environment.DEFAULT_PATH, "HOSTNAME", "varve"));
    if (terminal) {
      defaults.put("TERM", "xterm");
    }
    Command.of()
        .withEnv(defaults)
        .withEnv(command.env())
        .assignments()
        .forEach(process.putArray("env")::add);
    ObjectNode capabilities = process.withObjectProperty("capabilities");
    for (String set : List.of("effective", "permitted")) {
      capabilities.set(set, capabilities.get("bounding"));
    }
  }

  private void mount(ArrayNode mounts) {
    // Only the owner of a network namespace may mount a sysfs for it.
    if (namespaced && spec.network()) {
      mounts.add(mount("/sys", "bind", "/sys", "rbind", "nosuid", "noexec", "nodev", "ro"));
    } else {
      mounts.add(mount("/sys", "sysfs", "sysfs", "nosuid", "noexec", "nodev", "ro"));
    }
    if (!namespaced) {
      DEVICES.forEach(name -> mounts.add(fromMemory("/dev/", name, "bind")));
    }
    mounts.add(fromMemory("/dev/", "shm", "bind", "nodev", "nosuid", "noexec"));
    Stream.of("hostname", "hosts", "resolv.conf")
        .forEach(name -> mounts.add(fromMemory("/etc/", name, "bind")));
    mounts.add(mount(Toolbox.PATH, "bind", toolbox.toString(), "bind", "ro"));
    spec.binds()
        .forEach((path, source) -> mounts.add(mount(path, "bind", source.toString(), "rbind")));
    // Read-only keeps the nodes' modes from a step, and the devices can be written all the same.
    spec.devices().forEach(path -> mounts.add(mount(path, "bind", path, "bind", "nosuid", "ro")));
  }

  private JsonNode fromMemory(String parent, String name, String... options) {
    return mount(parent + name, "bind", folder.resolve("run").resolve(name).toString(), options);
  }

  private static JsonNode mount(String destination, String type, String source, String... options) {
    ObjectNode mount = Json.object().put("destination", destination).put("type", type);
    return mount.put("source", source).set("options", Json.tree(options));
  }
}
