package dev.varve.recipe.schema;

import static dev.varve.recipe.schema.ScalarShape.CONDITION;
import static dev.varve.recipe.schema.ScalarShape.SCRIPT;
import static dev.varve.recipe.schema.ScalarShape.TEXT;
import static dev.varve.recipe.schema.ScalarShape.TEXT_OR_LIST;

import dev.varve.recipe.schema.ListShape.Kind;
import java.util.regex.Pattern;

/** Every key of image and layer files. Checking, merging and the JSON Schema all follow it. */
public final class Grammar {
  public static final Pattern NAME = Pattern.compile("[A-Za-z0-9][A-Za-z0-9._-]*");
  public static final String A_NAME = "a name of letters, digits, '.', '_' and '-'";

  private static final Pattern VARIABLE = Pattern.compile("[A-Za-z_][A-Za-z0-9_]*");
  private static final Pattern PARAMETER_NAME = Pattern.compile("[A-Za-z][A-Za-z0-9_-]*");
  private static final Pattern ANY_KEY = Pattern.compile("[^=\\s]+");
  private static final String A_VARIABLE = "a variable name of letters, digits and '_'";
  private static final String A_PARAMETER = "a parameter name of letters, digits, '_' and '-'";

  private static final Shape TEXTS = listOf(TEXT);
  private static final Shape NAMES = new ListShape(TEXT, Kind.NAMES);
  private static final Shape COMMAND = new ListShape(TEXT, Kind.COMMAND);
  private static final Shape VARIABLES = new MapShape(VARIABLE, A_VARIABLE, TEXT);
  private static final Shape PATHS =
      new MapShape(VARIABLE, A_VARIABLE, new ListShape(TEXT, Kind.SEARCH_PATH));
  private static final Shape CACHE = new MapShape(ANY_KEY, "a cache variable", TEXT_OR_LIST);
  private static final Shape ARGUMENTS = new MapShape(PARAMETER_NAME, A_PARAMETER, TEXT_OR_LIST);
  private static final Shape AXES = new MapShape(PARAMETER_NAME, A_PARAMETER, TEXTS);

  private static final ObjectShape CONDITIONAL =
      ObjectShape.named("item")
          .key("when", CONDITION, "Leaves this out unless the condition holds.");

  private static final ObjectShape PARAMETER =
      ObjectShape.named("parameter")
          .shorthand("default", TEXT_OR_LIST, "The value if none is given; it may use those above.")
          .key("description", TEXT, "What the parameter is for.")
          .key("type", TEXT, "text, list or flag. A list as the default makes it a list.")
          .key("required", TEXT, "Whether an empty value is an error.")
          .key("choices", TEXTS, "The values that are allowed.")
          .key(
              "variable", TEXT, "Whether a layer's scripts get it, which puts it in the key; yes.");

  private static final Shape PARAMETERS = new MapShape(PARAMETER_NAME, A_PARAMETER, PARAMETER);

  private static final ObjectShape HEALTHCHECK =
      ObjectShape.named("health check")
          .shorthand("command", TEXT_OR_LIST, "A line of shell, a list of arguments, or none.")
          .key("interval", TEXT, "The time between checks, such as 30s or 1m30s.")
          .key("timeout", TEXT, "The time that a check may take.")
          .key("start-period", TEXT, "The time after the start in which failures do not count.")
          .key("start-interval", TEXT, "The time between checks in the start period.")
          .key("retries", TEXT, "How many failures in a row make the container unhealthy.");

  static final ObjectShape SETTINGS =
      ObjectShape.named("settings")
          .key("env", VARIABLES, "Environment variables, taken literally.")
          .key("paths", PATHS, "Folders to put in front of search paths such as PATH.")
          .key("entrypoint", COMMAND, "The image's entrypoint; [] clears the base's.")
          .key("command", COMMAND, "The image's default command.")
          .key("user", TEXT, "Who the image runs as. Steps always run as root.")
          .key("workdir", TEXT, "The folder that the image starts in.")
          .key("labels", new MapShape(ANY_KEY, "a label name", TEXT), "The image's labels.")
          .key("expose", NAMES, "Ports, such as 8000, 53/udp or 9000-9010.")
          .key("volumes", TEXTS, "Folders that get a volume when a container starts.")
          .key("stop-signal", TEXT, "The signal that stops a container, such as SIGINT.")
          .key("healthcheck", HEALTHCHECK, "How the engine tells that a container works.");

  private static final ObjectShape SOURCE =
      ObjectShape.named("source")
          .shorthand("path", TEXT, "A local file, or a folder whose contents are taken.")
          .key("ignore", TEXTS, "With path: what to leave out, as in .dockerignore.")
          .key(
              "ignore-file",
              TEXT,
              "With path: a file of such rules, relative to that folder, or none; in place of .dockerignore.")
          .key("url", TEXT, "A file to download.")
          .key("sha256", TEXT, "With url or debian: the SHA-256 of the file.")
          .key("unpack", TEXT, "With url: whether it is an archive. By default its name decides.")
          .key("strip", TEXT, "With url: leading folders to drop. By default, a single top folder.")
          .key("git", TEXT, "A git repository.")
          .key("commit", TEXT, "With git: the commit's hash. The lock pins a short one whole.")
          .key(
              "ref",
              TEXT,
              "With git: a tag or a branch, which the lock pins. A commit overrides it.")
          .key("submodules", TEXTS, "With git: true for all submodules, or the paths of some.")
          .key("sparse", TEXTS, "With git: the only folders to fetch, as in a sparse checkout.")
          .key("lfs", TEXT, "With git: whether to fetch Git LFS files, or to keep their pointers.")
          .key(
              "keep-git",
              TEXT,
              "With git or path: whether to add a .git with the history and tags.")
          .key("image", TEXT, "An image to take files from, named as a base is. The lock pins it.")
          .key(
              "files", TEXTS, "With image: paths or patterns. Of a folder, the contents are taken.")
          .key("debian", TEXT, "A Debian source package, whose upstream tarball is taken.")
          .key("suite", TEXT, "With debian: the suite that holds it.")
          .key("layer", TEXT, "A layer whose exports are taken.")
          .key("into", TEXT, "The folder below /src that receives the files.")
          .including(CONDITIONAL);

  private static final ObjectShape COPY =
      ObjectShape.named("copy")
          .required(
              "from",
              SOURCE,
              "A path or a pattern among the layer's sources. In a layer with none, a local path. Or any source.")
          .required("to", TEXT, "Where it goes in the image. A folder gets it under its own name.")
          .key("owner", TEXT, "USER or USER:GROUP, by name or number; root by default.")
          .key("mode", TEXT, "The mode of its files, such as 640 or a+x.")
          .including(CONDITIONAL);

  private static final ObjectShape PATCH =
      ObjectShape.named("patch")
          .shorthand("file", TEXT, "A local patch file, or a list parameter that holds several.")
          .key("strip", TEXT, "Leading folders to drop from its paths; 1 by default.")
          .key("in", TEXT, "The folder below /src to apply it in.")
          .including(CONDITIONAL);

  private static final ObjectShape EDIT =
      ObjectShape.named("edit")
          .required("files", TEXT, "A pattern of files below /src.")
          .required("find", TEXT, "Literal text, which at least one of them must hold.")
          .required("replace", TEXT, "What to put in its place.")
          .including(CONDITIONAL);

  private static final ObjectShape KEY =
      ObjectShape.named("signing key")
          .required("url", TEXT, "The key file's address, or a local path.")
          .required("fingerprints", TEXTS, "The only keys in that file to trust.");

  private static final ObjectShape REPOSITORY =
      ObjectShape.named("repository")
          .key("name", TEXT, "With url: names its files in the image.")
          .key(
              "url", TEXT, "Its address. Without one, it is a suite of the base's own apt archive.")
          .key("key", KEY, "With url: the key that signs it.")
          .key("suite", TEXT, "For apt: the suite.")
          .key("components", NAMES, "For apt: the components; main by default.")
          .key("priority", TEXT, "dnf's priority (lower wins) or apt's pin (higher wins).")
          .key("pin", TEXT, "For apt: what the priority applies to.")
          .including(CONDITIONAL);

  private static final ObjectShape PACKAGE_LIST =
      ObjectShape.named("package list")
          .shorthand("install", NAMES, "Packages for any system.")
          .key("apt", NAMES, "More packages for systems with apt.")
          .key("dnf", NAMES, "More packages for systems with dnf.");

  private static final ObjectShape PACKAGES =
      new ObjectShape("packages", PACKAGE_LIST.keys(), PACKAGE_LIST.shorthand())
          .key("repositories", listOf(REPOSITORY), "Signed repositories to add.")
          .key("optional", NAMES, "Packages to install too, if a repository has them.")
          .key("hold", NAMES, "Patterns of installed packages that must not be upgraded.")
          .key("unpack", NAMES, "Packages to verify and unpack at /src/NAME, not to install.")
          .key("runtime", PACKAGE_LIST, "What a runtime image installs instead.");

  private static final ObjectShape PIP =
      ObjectShape.named("pip step")
          .shorthand(
              "packages", TEXTS, "Requirements, such as cmake==3.22.*, or wheels, such as ./*.whl.")
          .key("requirements", TEXTS, "Requirement files below /src, or a pylock.toml or uv.lock.")
          .key("constraints", TEXTS, "Constraint files below /src.")
          .key("extras", NAMES, "With a lock file: the extras to install too.")
          .key("groups", NAMES, "With a lock file: the dependency groups to install too.")
          .key("python", TEXT, "The interpreter; python3 by default.")
          .key("index-url", TEXT, "An index to use in place of pip's own.")
          .key("extra-index-urls", NAMES, "More indexes.")
          .key("venv", TEXT, "A virtual environment to make and install into.")
          .key("build-only", TEXT, "Whether only this layer's steps see the packages.");

  private static final ObjectShape CONDA =
      ObjectShape.named("conda step")
          .shorthand("packages", TEXTS, "Packages, such as numpy>=2, or one environment.yml.")
          .key("file", TEXT, "A local environment.yml.")
          .key("channels", NAMES, "Channels, before those of the file; conda-forge by default.")
          .key("prefix", TEXT, "The folder of the new environment; /opt/conda by default.")
          .key("activate", TEXT, "Whether its programs go first on PATH; true by default.");

  private static final ObjectShape CMAKE =
      ObjectShape.named("cmake step")
          .shorthand("enabled", TEXT, "false switches the step off.")
          .key("program", TEXT, "The cmake to run; the first on PATH by default.")
          .key("source", TEXT, "The folder below /src that holds CMakeLists.txt.")
          .key("build-folder", TEXT, "The folder below /src to build in; _build by default.")
          .key("prefix", TEXT, "Where to install; /usr/local by default.")
          .key("build-type", TEXT, "Release by default.")
          .key("generator", TEXT, "Such as Ninja.")
          .key("options", CACHE, "Cache variables. A list is joined with ';'.")
          .key("targets", NAMES, "What to build, if not the default target.")
          .key("install", TEXT, "Whether to install; true by default.");

  private static final ObjectShape AUTOTOOLS =
      ObjectShape.named("autotools step")
          .shorthand("enabled", TEXT, "false switches the step off.")
          .key("source", TEXT, "The project's folder below /src.")
          .key("bootstrap", COMMAND, "The command that writes the configure script.")
          .key("configure", TEXT, "The configure script; ./configure by default.")
          .key("prefix", TEXT, "Where to install; /usr/local by default.")
          .key("options", new ListShape(TEXT, Kind.OPTIONS), "The script's arguments.");

  private static final ObjectShape HIP =
      ObjectShape.named("hip setting")
          .shorthand("enabled", TEXT, "Whether the layer compiles device code.")
          .key("targets", TEXTS, "The GPUs to compile for, if not the image's.")
          .key("exempt", TEXTS, "Patterns of files that need not serve every target.");

  private static final ObjectShape GPU =
      ObjectShape.named("gpu setting")
          .shorthand("kind", TEXT, "simulated, or none.")
          .key("targets", TEXTS, "The GPUs to simulate, if not the layer's or the image's.");

  private static final ObjectShape MEMORY =
      ObjectShape.named("memory setting")
          .shorthand("compile", TEXT, "Memory for one compile job; 1GB by default.")
          .key("link", TEXT, "Memory for one link job; 2GB by default.");

  /** What a layer does: the keys that a case may hold too. */
  public static final ObjectShape BODY =
      ObjectShape.named("layer")
          .key("needs", NAMES, "The layers it sees; by default all above. NAME? may be absent.")
          .key("build-needs", NAMES, "Layers it sees that need not be in the image.")
          .key(
              "ship",
              TEXT,
              "Whether it is in the image; by default unless only a build need or a source.")
          .key("hip", HIP, "Gives it the GPU targets, and checks its device code against them.")
          .key("build-packages", PACKAGE_LIST, "System packages that only this layer's steps see.")
          .key("sources", listOf(SOURCE), "Files for /src, which never reach the layer.")
          .key("files", listOf(COPY), "Files to copy into the image.")
          .key("packages", PACKAGES, "System packages to install.")
          .key("patches", listOf(PATCH), "Patches for the sources.")
          .key("edits", listOf(EDIT), "Replacements in the sources.")
          .key("conda", CONDA, "A conda environment to make.")
          .key("pip", PIP, "Python packages to install.")
          .key("prepare", SCRIPT, "A bash script that runs before cmake and autotools.")
          .key("cmake", CMAKE, "Configures, builds and installs a CMake project.")
          .key("autotools", AUTOTOOLS, "Configures, makes and installs an autotools project.")
          .key("run", SCRIPT, "A bash script that runs last.")
          .key("check", SCRIPT, "A bash script that must succeed; what it writes is dropped.")
          .key("build-env", VARIABLES, "Variables that only this layer's steps see.")
          .key("network", TEXT, "Whether scripts may use the network.")
          .key("devices", NAMES, "Host devices to pass in, such as /dev/kfd.")
          .key("gpu", GPU, "Shows its steps a simulated GPU, which computes nothing.")
          .key("secrets", NAMES, "The secrets that its scripts may read.")
          .key("caches", new MapShape(NAME, A_NAME, TEXT), "Folders that outlive a build, by name.")
          .key("ccache", TEXT, "Whether to compile through ccache.")
          .key("include", TEXTS, "Patterns of the only files to keep in the layer.")
          .key("exclude", TEXTS, "Patterns of files to leave out of the layer.")
          .key(
              "runtime",
              TEXTS,
              "Patterns of the files that a runtime image keeps, or 'needed'; all by default.")
          .key(
              "export",
              TEXTS,
              "Patterns of the files that --export writes to the host, and a later layer can take.")
          .key("memory", MEMORY, "Memory for each job, which limits how many run.")
          .key("cores", TEXT, "physical or logical: which cores count towards jobs.")
          .key("size", TEXT, "The layer's expected size, for the disk estimate.")
          .including(SETTINGS);

  private static final ObjectShape CASE =
      ObjectShape.named("case")
          .including(CONDITIONAL)
          .key("error", TEXT, "Stops with this message.")
          .key("warning", TEXT, "Warns with this message.")
          .including(BODY);

  public static final ObjectShape LAYER_FILE =
      ObjectShape.named("layer file")
          .key("description", TEXT, "What the layer is, in one line.")
          .key("parameters", PARAMETERS, "The values that 'with' and --set may change.")
          .including(CONDITIONAL)
          .key("each", TEXTS, "Repeats the layer for each item, as NAME/ITEM.")
          .key("cases", listOf(CASE), "Keys, errors and warnings that depend on conditions.")
          .including(BODY);

  public static final ObjectShape LAYER =
      ObjectShape.named("layer")
          .key("name", TEXT, "Unique in the image; by default the name of the layer file.")
          .shorthand("uses", TEXT, "A built-in layer's name, or a layer file's path.")
          .key("with", ARGUMENTS, "Values for its parameters.")
          .including(LAYER_FILE);

  public static final ObjectShape BASE =
      ObjectShape.named("base")
          .shorthand(
              "image", TEXT, "A reference, docker-daemon:NAME, oci:DIR or docker-archive:FILE.")
          .key("rootfs", TEXT, "A tar file of a root file system.")
          .key("bootstrap", TEXT, "A Debian suite to make the base from.")
          .key("components", NAMES, "With bootstrap: the archive's components; main by default.");

  private static final ObjectShape TEST =
      ObjectShape.named("test")
          .required("name", TEXT, "Unique among the tests.")
          .key("run", SCRIPT, "A bash script that must succeed. Without one, it is the load test.")
          .key("gpu", TEXT, "Whether it runs once for each target, on a simulated GPU.")
          .key("dispatch", TEXT, "With gpu: false lets it pass without dispatching a kernel.")
          .key("files", TEXTS, "Without run: patterns of the libraries and programs to load.")
          .key("timeout", TEXT, "The time that it may take; 10m by default.")
          .including(CONDITIONAL);

  private static final ObjectShape ACCOUNT =
      ObjectShape.named("account")
          .shorthand("name", TEXT, "The user's name, and that of its own group.")
          .key(
              "uid",
              TEXT,
              "Its number, and its group's; by default 10001 for the first, and so on.")
          .key("home", TEXT, "Its folder; /home/NAME by default.")
          .key(
              "groups", NAMES, "More groups to join, such as video and render. NAME:GID makes one.")
          .including(CONDITIONAL);

  public static final ObjectShape IMAGE =
      ObjectShape.named("image file")
          .key("description", TEXT, "What the image is, in one line.")
          .key("extends", TEXT, "An image file, or a shipped image's name, to which this one adds.")
          .key("parameters", PARAMETERS, "The values that --set NAME=VALUE may change.")
          .key("base", BASE, "What the layers go on.")
          .key("runtime-base", BASE, "What the image ships on under --runtime, if not its base.")
          .key("system", TEXT, "The base's system, such as 'ubuntu 24.04', for planning offline.")
          .key("targets", TEXTS, "The GPUs to compile for and to ship kernels for.")
          .key("keep-targets", TEXTS, "More GPUs to ship kernels for.")
          .key("slim", TEXT, "Whether to cut other GPUs' code out of libraries, as with --slim.")
          .key(
              "strict",
              TEXT,
              "Whether a warning about the image fails the build too, as with --strict.")
          .key(
              "allow",
              TEXTS,
              "Findings to accept, each as KIND or KIND:SUBJECT; * stands for any text.")
          .key("matrix", AXES, "Values of parameters, or of targets; each combination is an image.")
          .key(
              "tags",
              TEXTS,
              "The tags for a name that has none. Default: latest, or the cell's name.")
          .including(SETTINGS)
          .key("accounts", listOf(ACCOUNT), "Users to add to the image.")
          .key("layers", listOf(LAYER), "The layers, lowest first.")
          .key("tests", listOf(TEST), "What must pass in the finished image before it ships.");

  private Grammar() {}

  private static Shape listOf(Shape item) {
    return new ListShape(item, Kind.PLAIN);
  }
}
