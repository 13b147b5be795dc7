package dev.varve.tool.init;

import com.fasterxml.jackson.annotation.JsonSetter;
import com.fasterxml.jackson.annotation.Nulls;
import com.google.common.collect.Lists;
import dev.varve.InputException;
import dev.varve.gpu.rocm.Targets;
import dev.varve.tool.init.knowledge.Dependency;
import dev.varve.tool.init.knowledge.Toml;
import dev.varve.tool.init.project.Needs;
import dev.varve.tool.init.project.Needs.Tool;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;

/** A base with a ROCm on it; {@code bases.toml} explains each part. */
record RocmBase(
    @JsonSetter(nulls = Nulls.AS_EMPTY) String suite,
    String rocm,
    String cmake,
    Pattern tooNew,
    @JsonSetter(nulls = Nulls.AS_EMPTY) List<String> lacks,
    @JsonSetter(nulls = Nulls.AS_EMPTY) List<String> fromSid,
    String clang,
    @JsonSetter(nulls = Nulls.AS_EMPTY) List<String> openmp,
    @JsonSetter(nulls = Nulls.AS_EMPTY) String torch) {
  private static final List<RocmBase> ALL = Toml.resource(Table.class, "bases.toml").bases();

  private record Table(List<RocmBase> bases) {}

  /**
   * The first from that source with nothing against it, or else with the least. PyTorch is never
   * put on a ROCm that it was not built for.
   */
  static RocmBase choose(Needs needs, Targets targets, Optional<Starter.Rocm> source) {
    List<RocmBase> possible =
        ALL.stream()
            .filter(
                base ->
                    source.stream().allMatch(s -> base.isDebian() == (s == Starter.Rocm.DEBIAN)))
            .filter(base -> !needs.usesTorch() || !base.torch().isEmpty())
            .toList();
    if (possible.isEmpty()) {
      throw new InputException(
          "the project needs PyTorch, and none is built for Debian's ROCm; leave out --rocm debian");
    }
    // A project that accepts no PyTorch here most often wants a newer one.
    boolean newest =
        needs.usesTorch()
            && possible.stream().noneMatch(base -> needs.unmetBy(base.torch()).isEmpty());
    return Collections.min(
        newest ? Lists.reverse(possible) : possible,
        Comparator.comparingInt(base -> base.objections(needs, targets).size()));
  }

  static RocmBase first() {
    return ALL.get(0);
  }

  boolean isDebian() {
    return !suite.isEmpty();
  }

  String title() {
    return isDebian() ? "Debian " + suite + "'s ROCm " + rocm : "AMD's ROCm " + rocm;
  }

  /** Why it does not suit a project, each to follow its title. */
  List<String> objections(Needs needs, Targets targets) {
    List<String> objections = new ArrayList<>();
    needs
        .oldest(Tool.ROCM)
        .filter(floor -> !needs.accepts(Tool.ROCM, rocm))
        .ifPresent(
            floor ->
                objections.add(
                    "is older than the %s that %s needs"
                        .formatted(floor.version().brief(), floor.place())));
    targets.processors().stream()
        .filter(tooNew.asMatchPredicate())
        .forEach(gpu -> objections.add("is older than " + gpu));
    for (var need : needs.dependencies().entrySet()) {
      if (need.getKey().equals("torch") ? torch.isEmpty() : !has(need.getValue())) {
        objections.add("has no " + need.getKey() + " for this project");
      }
    }
    if (!torch.isEmpty()) {
      needs
          .unmetBy(torch)
          .forEach(
              range ->
                  objections.add(
                      "comes with PyTorch " + torch + ", but the project requires " + range));
    }
    // On Ubuntu, the layer cmake brings a newer one.
    if (isDebian() && !needs.accepts(Tool.CMAKE, cmake)) {
      objections.add("comes with too old a CMake");
    }
    return objections;
  }

  boolean has(Dependency dependency) {
    return !isDebian()
        || !dependency.rocm()
        || (!dependency.packages().isEmpty() && Collections.disjoint(dependency.packages(), lacks));
  }
}
