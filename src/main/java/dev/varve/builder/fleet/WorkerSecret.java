package dev.varve.builder.fleet;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import com.google.common.collect.Maps;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

/** All that a worker is told in confidence. None of it is in a Job, a log or an image. */
public final class WorkerSecret {
  private static final String FOLDER = "/varve-worker/secret/";

  private final Map<String, byte[]> data = new TreeMap<>();
  private final List<String> arguments;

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

  /** The key of the build's {@link SealedFiles}. */
  byte[] filesKey() {
    return data.computeIfAbsent("key", name -> SealedFiles.newKey());
  }

  /** A Secret's {@code data}. */
  Map<String, String> encoded() {
    Map<String, byte[]> all = new TreeMap<>(data);
    all.put("arguments", list(arguments));

    return Maps.transformValues(all, Base64.getEncoder()::encodeToString);
  }

  private static byte[] list(List<String> words) {
    return words.stream().map(word -> word + "\0").collect(joining()).getBytes(UTF_8);
  }
}
