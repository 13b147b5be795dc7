package dev.varve.recipe.stage;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.base.Ascii;
import com.google.common.base.CharMatcher;
import dev.varve.format.oci.Json;
import dev.varve.format.url.Url;
import dev.varve.recipe.Action;
import dev.varve.recipe.plan.Node;
import java.util.Collection;
import java.util.List;
import java.util.Map;

/** An instruction that makes a layer, with its variables expanded. */
public sealed interface StageStep extends Action.FromDockerfile {
  /** The root file system that its layer is laid on. */
  FileOrigin.Rootfs below();

  /** What else it reads. */
  List<FileOrigin> origins();

  /** Whether its layer depends on what is below. */
  default boolean readsBelow() {
    return true;
  }

  /** As {@code plan --json} shows it. */
  default ObjectNode json() {
    ObjectNode json = Json.object().put("stage", below().name()).put("instruction", text());
    below().image().ifPresent(image -> json.put("base", image.describe()));
    return json;
  }

  /** Its beginning, on one line and with no password. */
  default String summary(int longest) {
    return Ascii.truncate(
        Url.redact(CharMatcher.whitespace().collapseFrom(text(), ' ')), longest, "...");
  }

  static StageStep of(Node node) {
    return (StageStep) node.work().actions().get(0);
  }

  /**
   * {@code RUN}.
   *
   * @param unkeyed more variables, which are in no key: the proxies
   * @param user as {@code USER} names it; empty for root
   */
  record RunLine(
      String text,
      FileOrigin.Rootfs below,
      List<String> command,
      Map<String, String> env,
      Map<String, String> unkeyed,
      String folder,
      String user,
      List<RunMount> mounts,
      boolean network)
      implements StageStep {
    @Override
    public List<FileOrigin> origins() {
      return mounts.stream().flatMap(mount -> mount.from().stream()).toList();
    }

    @Override
    public ObjectNode json() {
      ObjectNode json =
          StageStep.super.json().put("workdir", folder).put("user", user).put("network", network);
      json.set("command", Json.tree(command));
      json.set("environment", Json.tree(env));
      ArrayNode all = json.putArray("mounts");
      for (RunMount mount : mounts) {
        ObjectNode one =
            all.addObject()
                .put("type", Ascii.toLowerCase(mount.type().name()))
                .put("target", mount.target());
        mount
            .from()
            .ifPresent(from -> one.put("from", from.describe()).put("source", mount.source()));
      }
      return json;
    }
  }

  /**
   * {@code COPY} or {@code ADD}.
   *
   * @param destination absolute, with a slash at its end if it must be a folder
   * @param chown empty to keep the owners
   */
  record CopyLine(
      String text,
      FileOrigin.Rootfs below,
      List<Copied> sources,
      String destination,
      String chown,
      FileMode chmod,
      List<String> excludes,
      boolean link)
      implements StageStep {
    @Override
    public List<FileOrigin> origins() {
      return sources.stream().map(Copied::from).toList();
    }

    @Override
    public boolean readsBelow() {
      return !link;
    }

    @Override
    public ObjectNode json() {
      ObjectNode json =
          StageStep.super
              .json()
              .put("destination", destination)
              .put("chown", chown)
              .put("chmod", chmod.text());
      ArrayNode all = json.putArray("sources");
      sources.forEach(
          source ->
              all.addObject().put("from", source.from().describe()).put("path", source.path()));
      return json;
    }
  }

  /**
   * One source of a copy.
   *
   * @param path absolute, and perhaps with wildcards
   * @param parents a pattern of what to take below that path, with the folders above it; empty for
   *     all
   * @param unpack whether a tar is unpacked
   */
  record Copied(FileOrigin from, String path, String parents, boolean unpack) {
    /** The pattern of {@code --parents .}, which in BuildKit matches no name. */
    public static final String NO_NAME = ".";
  }

  /** {@code WORKDIR}, which makes its folder for {@code user}. */
  record WorkdirLine(String text, FileOrigin.Rootfs below, String folder, String user)
      implements StageStep {
    @Override
    public List<FileOrigin> origins() {
      return List.of();
    }

    @Override
    public ObjectNode json() {
      return StageStep.super.json().put("workdir", folder).put("user", user);
    }
  }

  /** Whether one of the nodes is a {@code RUN} that has a layer below it. */
  static boolean anyRunsOn(String layer, Collection<Node> nodes) {
    return nodes.stream()
        .map(StageStep::of)
        .anyMatch(step -> step instanceof RunLine && step.below().layers().contains(layer));
  }
}
