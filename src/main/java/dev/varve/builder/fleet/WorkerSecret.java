package dev.varve.builder.fleet;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import com.google.common.collect.Maps;
import dev.varve.InputException;
import dev.varve.format.tar.Entry;
import dev.varve.format.tar.EntrySink;
import dev.varve.format.tar.Name;
import dev.varve.format.url.Url;
import java.io.ByteArrayInputStream;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;

/** All that a worker is told in confidence. None of it is in a Job, a log or an image. */
public final class WorkerSecret {
  private static final String FOLDER = "/varve-worker/secret/";

  /** Kubernetes takes 1 MiB in all. */
  private static final int LARGEST_FILE = 512 << 10;

  private final Map<String, byte[]> data = new TreeMap<>();
  private final List<String> arguments;
  private final List<String> files = new ArrayList<>();

  /**
   * {@code arguments} are for {@code varve build}. They may hold credentials, as a mirror's address
   * does.
   */
  public WorkerSecret(
      List<String> arguments, Map<String, byte[]> secrets, Optional<byte[]> certificates) {
    this.arguments = new ArrayList<>(arguments);
    secrets.forEach(
        (name, value) -> addOption("--secret=" + name + "=", "secret-" + data.size(), value));
    certificates.ifPresent(pem -> addOption("--ca-cert=", "ca.pem", pem));
  }

  private void addOption(String option, String key, byte[] value) {
    data.put(key, value);
    arguments.add(0, option + FOLDER + key);
  }

  void addLogins(byte[] dockerConfig) {
    data.put("config.json", dockerConfig);
    data.put(".dockerconfigjson", dockerConfig);
  }

  /**
   * A sink that keeps those of {@code suspects} whose URLs have credentials, and passes the rest
   * on.
   */
  EntrySink keeping(Set<Name> suspects, EntrySink rest) {
    return (entry, body) -> {
      if (!suspects.contains(entry.name()) || entry.type() != Entry.Type.FILE) {
        rest.add(entry, body);
        return;
      }
      byte[] bytes = body.readAllBytes();
      // Without zeros, so that a file in UTF-16 is searched too.
      if (Url.findAll(new String(bytes, ISO_8859_1).replace("\0", "")).isEmpty()) {
        rest.add(entry, new ByteArrayInputStream(bytes));
      } else if (bytes.length > LARGEST_FILE) {
        throw new InputException(
            entry.name() + " holds credentials, and is too large for a Kubernetes Secret");
      } else {
        data.put("file-" + files.size(), bytes);
        files.add(Integer.toOctalString(entry.mode()) + " /" + entry.name().text());
      }
    };
  }

  /** A Secret's {@code data}. */
  Map<String, String> encoded() {
    Map<String, byte[]> all = new TreeMap<>(data);
    all.put("arguments", list(arguments));
    all.put("files", list(files));
    return Maps.transformValues(all, Base64.getEncoder()::encodeToString);
  }

  private static byte[] list(List<String> words) {
    return words.stream().map(word -> word + "\0").collect(joining()).getBytes(UTF_8);
  }
}
