package dev.varve.inspect.check;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.base.CharMatcher;
import com.google.common.base.Splitter;
import com.google.common.collect.Streams;
import com.google.errorprone.annotations.FormatMethod;
import dev.varve.VarveException;
import dev.varve.format.oci.Account;
import dev.varve.format.tar.Entry;
import dev.varve.format.tar.Name;
import dev.varve.inspect.Contents;
import dev.varve.inspect.FileFacts;
import dev.varve.recipe.FindingKind;
import dev.varve.recipe.plan.Environment;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Follows an engine as it starts an image's entrypoint, command and health check as its user. */
public final class Startup {
  private static final Pattern SHELL = Pattern.compile("(ba|da)?sh");
  private static final Pattern INTERPRETER =
      Pattern.compile("(ba|da)?sh|python[\\d.]*|perl|node|ruby");
  private static final Pattern WRAPPER = Pattern.compile("env|tini(-static)?|dumb-init|nice|nohup");
  private static final Pattern ASSIGNMENT = Pattern.compile("\\w+=.*", Pattern.DOTALL);

  /** The words at the start of a line of shell that mean just what they say. */
  private static final Pattern PLAIN_WORDS =
      Pattern.compile("\\s*(?:exec +)?((?:[\\w./+@:=-]++(?: ++(?!\\()|(?=[;&|\\n])|$))*+)");

  /** What lets a line of shell go on, and end well, although its first command was not found. */
  private static final Pattern GOES_ON =
      Pattern.compile(
          "(?:[;\\n]|(?<![&>])&(?![&>])|(?<!\\|)\\|(?!\\|)|\\|\\|(?! *exit +[1-9]))\\s*\\S");

  private static final Set<String> SHELL_WORDS =
      Set.copyOf(
          Splitter.on(' ')
              .splitToList(
                  ". : alias break builtin case cd command coproc declare echo enable eval exec exit"
                      + " export false for function getopts hash if kill let local mapfile popd"
                      + " printf pushd pwd read readonly return select set shift shopt source test"
                      + " time times trap true type typeset ulimit umask unset until wait while"));

  /** As many interpreters as Linux follows, with room for wrappers. */
  private static final int DEEPEST = 8;

  private static final int READ = 4;
  private static final int EXECUTE = 1;

  /** Why a program would not start. It ends the search, as it would end the container. */
  private static final class Refused extends Exception {
    @FormatMethod
    Refused(String format, Object... arguments) {
      super(format.formatted(arguments));
    }
  }

  private final CheckedImage image;
  private final Contents contents;
  private final ObjectNode settings;
  private final String workdir;
  private final Set<Name> files = new TreeSet<>();
  private final Set<Name> paths = new TreeSet<>();
  private final List<Finding> findings = new ArrayList<>();
  private Account account = Account.ROOT;

  Startup(CheckedImage image) {
    this.image = image;
    this.contents = image.contents();
    this.settings = image.config().settings();
    this.workdir = "/" + contents.parse(settings.path("WorkingDir").asText()).text();
    try {
      account = Account.of(settings.path("User").asText(), accounts("passwd"), accounts("group"));
    } catch (VarveException e) {
      refuse("user", e.getMessage() + ". Add it in a layer that ships, or give a number");
    }
    for (Name at = Name.of(workdir); !at.isRoot(); at = at.parent()) {
      if (contents.file(at.text()).isPresent()) {
        refuse("workdir", at + " is no folder");
      }
    }
    List<String> entrypoint = words(settings.path("Entrypoint"));
    check(entrypoint.isEmpty() ? "command" : "entrypoint", commandLine());
    check("healthcheck", healthcheck());
  }

  /** Root, if the image names a user that it lacks. */
  public Account account() {
    return account;
  }

  public String workdir() {
    return workdir;
  }

  /** The working folder and the volumes, which an engine makes if the image lacks them. */
  public List<Name> folders() {
    return Stream.concat(Stream.of(Name.of(workdir)), volumes()).distinct().sorted().toList();
  }

  /** Where the first Python on the PATH is installed, if there is one. */
  Optional<Name> pythonPrefix() {
    return onPath("python3").findFirst().map(path -> contents.parse(path).parent().parent());
  }

  /** The real files of the programs, interpreters and scripts that are started. */
  Set<Name> files() {
    return files;
  }

  /** The names under which those are asked for, which may lead through links. */
  public Set<Name> paths() {
    return paths;
  }

  /** Every word of the entrypoint, the command and the health check. */
  public List<String> words() {
    return Stream.concat(commandLine().stream(), healthcheck().stream()).toList();
  }

  public List<Finding> findings() {
    return findings;
  }

  /** Whether the image has a program, named as a shell would be given it. */
  boolean finds(String program) {
    return !candidates(program).isEmpty();
  }

  /** The files that a word may stand for in a shell: by its path, or in any folder of the PATH. */
  public List<Name> candidates(String word) {
    Stream<String> paths = word.contains("/") ? Stream.of(absolute(word)) : onPath(word);
    return paths.filter(path -> contents.file(path).isPresent()).map(contents::parse).toList();
  }

  private List<String> accounts(String file) {
    return contents.excerpt(Name.of("etc/" + file));
  }

  private List<String> commandLine() {
    return Stream.of("Entrypoint", "Cmd")
        .flatMap(key -> words(settings.path(key)).stream())
        .toList();
  }

  private List<String> healthcheck() {
    List<String> test = words(settings.path("Healthcheck").path("Test"));
    if (test.size() < 2) {
      return List.of();
    }
    List<String> shell = words(settings.path("Shell"));
    List<String> start = shell.isEmpty() ? List.of("/bin/sh", "-c") : shell;
    return Stream.concat(
            test.get(0).equals("CMD-SHELL") ? start.stream() : Stream.empty(),
            test.stream().skip(1))
        .toList();
  }

  /** Docker takes {@code [""]} for no entrypoint. */
  private static List<String> words(JsonNode list) {
    List<String> words = list.valueStream().map(JsonNode::asText).toList();
    return words.equals(List.of("")) ? List.of() : words;
  }

  private void check(String setting, List<String> line) {
    try {
      start(line, /* byShell= */ false, 0);
    } catch (Refused e) {
      refuse(setting, requireNonNull(e.getMessage()));
    }
  }

  private void refuse(String setting, String why) {
    String fault =
        setting.equals("user") || setting.equals("workdir")
            ? " cannot be used: "
            : " would not start: ";
    findings.add(
        Finding.error(
            FindingKind.CANNOT_START, setting, "", "the image's " + setting + fault + why));
  }

  /** A shell runs a file that the kernel does not recognise as a script of its own. */
  private void start(List<String> line, boolean byShell, int depth) throws Refused {
    if (line.isEmpty()) {
      return;
    }
    if (depth > DEEPEST) {
      throw new Refused("%s is started by too many interpreters in turn", line.get(0));
    }
    String path = line.get(0).contains("/") ? absolute(line.get(0)) : search(line.get(0));
    if (isMounted(path)) {
      return;
    }
    Name file = open(path, EXECUTE);
    String header = contents.header(file).orElse("");
    if (header.startsWith("#!")) {
      open(path, READ);
      start(interpreterLine(file, header), false, depth + 1);
    } else if (header.equals(FileFacts.FOREIGN)) {
      throw new Refused("%s is a program for another processor", file);
    } else if (header.isEmpty() && !byShell) {
      throw new Refused("%s is no program, and its first bytes are not '#!'", file);
    } else if (image.linkages().containsKey(file)) {
      for (Name library : image.load(file).libraries().values()) {
        requireAccess(library, READ);
      }
    }
    handOn(contents.parse(path).fileName(), line.subList(1, line.size()), depth + 1);
  }

  private List<String> interpreterLine(Name script, String header) throws Refused {
    if (header.endsWith("\r")) {
      throw new Refused("%s has Windows line ends; save it with LF", script);
    }
    List<String> words =
        Splitter.on(CharMatcher.anyOf(" \t"))
            .omitEmptyStrings()
            .limit(2)
            .splitToList(header.substring(2).strip());
    if (words.isEmpty()) {
      throw new Refused("%s names no interpreter after '#!'", script);
    }
    String interpreter = absolute(words.get(0));
    if (contents.file(interpreter).isEmpty() && !isMounted(interpreter)) {
      throw new Refused(
          "%s starts with '%s', and the image has no %s", script, header, interpreter);
    }
    // The kernel passes all that follows as one word, which only env -S splits.
    String rest = words.size() == 2 ? words.get(1) : "";
    return rest.startsWith("-S")
        ? Splitter.on(' ').omitEmptyStrings().splitToList(interpreter + " " + rest.substring(2))
        : Stream.of(interpreter, rest).filter(word -> !word.isEmpty()).toList();
  }

  /** What a well-known program starts or reads in its turn. */
  private void handOn(String program, List<String> arguments, int depth) throws Refused {
    if (arguments.isEmpty()) {
      return;
    }
    String first = arguments.get(0);
    List<String> rest = arguments.subList(1, arguments.size());
    if (SHELL.matcher(program).matches() && first.matches("-[eux]*c") && !rest.isEmpty()) {
      String line = rest.get(0);
      if (line.strip().startsWith("exec ") || !GOES_ON.matcher(line).find()) {
        startByShell(line, depth);
      }
    } else if (WRAPPER.matcher(program).matches()) {
      if (first.equals("--")
          || (ASSIGNMENT.matcher(first).matches() && !first.startsWith("PATH="))) {
        handOn(program, rest, depth);
      } else if (!first.startsWith("-") && !first.contains("=")) {
        start(arguments, /* byShell= */ true, depth);
      }
    } else if (INTERPRETER.matcher(program).matches() && !first.matches("[-+].*")) {
      String script = absolute(first);
      if (!isMounted(script)
          && contents.resolve(contents.parse(script)).filter(contents::isFolder).isEmpty()) {
        // Bash looks for a script on PATH too.
        open(
            SHELL.matcher(program).matches() ? onPath(first).findFirst().orElse(script) : script,
            READ);
      }
    }
  }

  /** Only a line's first command is known to find things as the image has them. */
  private void startByShell(String line, int depth) throws Refused {
    Matcher plain = PLAIN_WORDS.matcher(line);
    List<String> words =
        plain.lookingAt()
            ? Splitter.on(' ').omitEmptyStrings().splitToList(plain.group(1))
            : List.of();
    if (!words.isEmpty()
        && !SHELL_WORDS.contains(words.get(0))
        && !words.get(0).contains("=")
        && !image.config().environment().containsKey("BASH_ENV")) {
      start(words, /* byShell= */ true, depth);
    }
  }

  private String absolute(String path) {
    return path.startsWith("/") ? path : workdir + "/" + path;
  }

  private List<String> searchPath() {
    String path = image.config().environment().getOrDefault("PATH", Environment.DEFAULT_PATH);
    return Splitter.on(':').splitToStream(path).map(this::absolute).toList();
  }

  private Stream<String> onPath(String program) {
    return searchPath().stream()
        .map(folder -> folder + "/" + program)
        .filter(path -> !program.contains("/") && contents.file(path).isPresent());
  }

  private String search(String program) throws Refused {
    Optional<String> found =
        onPath(program)
            .filter(path -> obstacle(contents.file(path).orElseThrow(), EXECUTE).isEmpty())
            .findFirst()
            .or(() -> searchPath().stream().filter(this::isMounted).findFirst())
            .or(() -> onPath(program).findFirst());
    if (found.isEmpty()) {
      String hint =
          program.contains(" ") ? ", as one word. Write a list of arguments" : whereElse(program);
      throw new Refused("there is no '%s' on its PATH%s", program, hint);
    }
    return found.get();
  }

  private String whereElse(String fileName) {
    for (CheckedLayer layer : image.layers()) {
      Optional<Name> omitted =
          layer.omitted().stream()
              .filter(name -> name.fileName().equals(fileName))
              .min(Comparator.naturalOrder());
      if (omitted.isPresent()) {
        return ". Add %s to the 'runtime' of %s".formatted(omitted.get(), layer.name());
      }
    }
    return contents.nodes().keySet().stream()
        .filter(name -> name.fileName().equals(fileName) && contents.file(name.text()).isPresent())
        .findFirst()
        .map(name -> ", but there is " + name)
        .orElse("");
  }

  /** What lies in a volume is whatever its user puts there. */
  boolean isMounted(String path) {
    Name name = contents.parse(path);
    return volumes().anyMatch(name::startsWith) && contents.file(path).isEmpty();
  }

  private Stream<Name> volumes() {
    return Streams.stream(settings.path("Volumes").fieldNames()).map(contents::parse);
  }

  private Name open(String path, int access) throws Refused {
    Name name = contents.parse(path);
    Optional<Name> file = contents.resolve(name);
    if (file.isEmpty()) {
      throw new Refused("the image has no %s%s", name, whereElse(name.fileName()));
    }
    if (contents.isFolder(file.get())) {
      throw new Refused("%s is a folder", name);
    }
    paths.add(name);
    files.add(file.get());
    requireAccess(file.get(), access);
    return file.get();
  }

  private void requireAccess(Name file, int access) throws Refused {
    Optional<Entry> obstacle = obstacle(file, access);
    if (obstacle.isPresent()) {
      Entry entry = obstacle.get();
      throw new Refused(
          "its user may not %s %s, since %s has the mode %04o and the owner %d:%d",
          access == READ ? "read" : "run",
          file,
          entry.name().equals(file) ? "it" : entry.name(),
          entry.mode(),
          entry.uid(),
          entry.gid());
    }
  }

  /** The file, or a folder above it, whose mode keeps the user out. */
  private Optional<Entry> obstacle(Name file, int access) {
    Optional<Entry> obstacle = contents.entry(file).filter(entry -> !permits(entry, access));
    for (Name folder = file.parent();
        obstacle.isEmpty() && !folder.isRoot();
        folder = folder.parent()) {
      obstacle = contents.entry(folder).filter(entry -> !permits(entry, EXECUTE));
    }
    return obstacle;
  }

  private boolean permits(Entry entry, int access) {
    if (account.uid() == 0 || entry.xattrs().containsKey("system.posix_acl_access")) {
      return access == READ || entry.type() == Entry.Type.DIRECTORY || (entry.mode() & 0111) != 0;
    }
    int shift = entry.uid() == account.uid() ? 6 : account.isIn(entry.gid()) ? 3 : 0;
    return ((entry.mode() >> shift) & access) != 0;
  }
}
