package dev.varve.tool.init.project;

import dev.varve.gpu.rocm.Version;
import dev.varve.tool.init.knowledge.Catalog;
import dev.varve.tool.init.knowledge.Dependency;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;

/** What a project asks of the container that builds it, gathered from each of its files. */
public final class Needs {
  /** The things that have a least version. */
  public enum Tool {
    ROCM,
    CMAKE
  }

  /** A least version, and the file that asks for it. */
  public record Floor(Version version, String place) {}

  private final SortedMap<String, Dependency> dependencies = new TreeMap<>();
  private final Map<Tool, Floor> floors = new TreeMap<>();
  private final Map<String, Setting> environment = new LinkedHashMap<>();
  private final Set<String> warnings = new LinkedHashSet<>();
  private final Set<String> torch = new LinkedHashSet<>();
  private final List<String> downloads = new ArrayList<>();
  private final List<String> gitReaders = new ArrayList<>();

  /** By their keys in {@code dependencies.toml}. */
  public SortedMap<String, Dependency> dependencies() {
    return new TreeMap<>(dependencies);
  }

  public Optional<Floor> oldest(Tool tool) {
    return Optional.ofNullable(floors.get(tool));
  }

  public boolean accepts(Tool tool, String version) {
    return oldest(tool).stream()
        .allMatch(floor -> floor.version().compareTo(Version.parse(version)) <= 0);
  }

  public boolean usesTorch() {
    return dependencies.containsKey("torch");
  }

  /** Its requirements that this release of PyTorch does not meet. */
  public List<String> unmetBy(String torchVersion) {
    return torch.stream().filter(range -> !VersionRange.accepts(range, torchVersion)).toList();
  }

  public List<Setting> environment() {
    return List.copyOf(environment.values());
  }

  public List<String> warnings() {
    return List.copyOf(warnings);
  }

  /** Where its build downloads something. */
  public Optional<String> download() {
    return downloads.stream().findFirst();
  }

  /** Where it asks git for its version. */
  public Optional<String> versionFromGit() {
    return gitReaders.stream().findFirst();
  }

  void use(String key) {
    dependencies.put(key, Catalog.get(key));
  }

  void useTorch(String requirement) {
    torch.add(requirement);
    use("torch");
    use("ninja");
  }

  /** Text that is no version asks for nothing. */
  void atLeast(Tool tool, String version, String place) {
    if (version.matches("\\d{1,4}(\\.\\d{1,9}){0,2}")) {
      floors.merge(
          tool,
          new Floor(Version.parse(version), place),
          (one, other) -> one.version().compareTo(other.version()) >= 0 ? one : other);
    }
  }

  void export(Setting variable) {
    environment.putIfAbsent(variable.name(), variable);
  }

  void warn(String warning) {
    warnings.add(warning);
  }

  void downloadsAt(String place) {
    downloads.add(place);
    use("certificates");
    use("git");
  }

  void readsGitAt(String place) {
    gitReaders.add(place);
    use("git");
  }
}
