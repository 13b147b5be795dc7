package dev.varve.cli;

import static java.util.Objects.requireNonNull;

import dev.varve.Background;
import dev.varve.Host;
import dev.varve.InputException;
import dev.varve.Varve;
import dev.varve.VarveException;
import dev.varve.builder.stamp.Invocation;
import dev.varve.builder.stamp.Stamp;
import dev.varve.builder.stamp.Stamps;
import dev.varve.format.compress.Codec;
import dev.varve.format.oci.Json;
import dev.varve.format.url.Url;
import dev.varve.storage.net.Network;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import picocli.CommandLine;

/** The {@code varve} command. */
@CommandLine.Command(
    name = "varve",
    description = "Builds OCI images for AMD ROCm stacks, layer by layer.",
    scope = CommandLine.ScopeType.INHERIT,
    mixinStandardHelpOptions = true,
    versionProvider = Main.VersionText.class,
    sortOptions = false,
    usageHelpWidth = 100)
public final class Main {
  static final int FAILED = 1;
  static final int BAD_INPUT = 2;

  /** In the order of the help. Only the one that runs is loaded, which start-up time thanks for. */
  static final List<String> COMMANDS =
      List.of(
          ("init build buildx plan lock push shell inspect slim repack diff verify test prune-host gc layers doctor"
                  + " export-dockerfile schema completion")
              .split(" "));

  private final Host host;

  private final Stamps stamps;

  private Main(Host host, Stamps stamps) {
    this.host = host;
    this.stamps = stamps;
  }

  Stamps stamps() {
    return stamps;
  }

  Host host() {
    return host;
  }

  public static void main(String[] arguments) {
    // Picocli would look for Groovy, and load converters for types that no option has.
    System.setProperty("picocli.disable.closures", "true");
    System.setProperty("picocli.converters.excludes", "java\\.(sql|time)\\..*");
    // Apache's client would search for a logging library, and start Java's own.
    System.setProperty("org.apache.commons.logging.Log", "org.apache.commons.logging.impl.NoOpLog");

    Host host = Host.actual(System.out, System.err);
    int status = run(host, arguments);
    Optional<Path> unwritten = host.out().checkError() ? standardOutputFile() : Optional.empty();
    if (unwritten.isPresent()) {
      host.err()
          .println("error: cannot write the output to " + unwritten.get() + "; is its disk full?");
      status = Math.max(status, FAILED);
    }
    System.exit(status);
  }

  /** The file that the output is redirected to. A pipe is none: its reader may leave early. */
  private static Optional<Path> standardOutputFile() {
    try {
      return Optional.of(Files.readSymbolicLink(Path.of("/proc/self/fd/1")))
          .filter(Path::isAbsolute);
    } catch (IOException noProcFileSystem) {
      return Optional.empty();
    }
  }

  /**
   * Sets up the JSON mapper, the HTTP client and the native compressor while the arguments are
   * being parsed.
   */
  @SuppressWarnings("FutureReturnValueIgnored") // A failure comes again where they are used.
  private static void loadAhead() {
    Background.run(
        "load-ahead",
        () -> {
          Json.bytes(List.of());
          Network.loadAhead();
          Codec.GZIP.identity();
        });
  }

  /** Runs a command line, and returns its exit code. */
  public static int run(Host host, String... arguments) {
    Stamps stamps = new Stamps(new Invocation(List.of(arguments), host.environment()));
    if (arguments.length > 0 && arguments[0].equals("build")) {
      Optional<Stamp> unchanged = stamps.find();
      if (unchanged.isPresent()) {
        host.err().append(unchanged.get().err()).flush();
        host.out().append(unchanged.get().out()).flush();
        return 0;
      }
      loadAhead();
    } else if (arguments.length > 0 && arguments[0].equals("buildx")) {
      loadAhead();
    }
    boolean named = arguments.length > 0 && COMMANDS.contains(arguments[0]);
    CommandLine line =
        commandLine(new Main(host, stamps), named ? List.of(arguments[0]) : COMMANDS);
    boolean debug = List.of(arguments).contains("--debug");
    line.setParameterExceptionHandler((e, given) -> badArguments(host, e));
    line.setExecutionExceptionHandler((e, command, parsed) -> failed(host, e, debug));
    if (arguments.length == 0) {
      line.usage(host.err());
      return BAD_INPUT;
    }
    try {
      return line.execute(arguments);
    } catch (OutOfMemoryError e) {
      host.err().println("error: Java ran out of memory; give it more, as with JAVA_OPTS=-Xmx1g");
      return FAILED;
    } finally {
      host.out().flush();
      host.err().flush();
    }
  }

  static CommandLine commandLine(Host host, List<String> commands) {
    return commandLine(
        new Main(host, new Stamps(new Invocation(List.of(), host.environment()))), commands);
  }

  private static CommandLine commandLine(Main main, List<String> commands) {
    CommandLine line = new CommandLine(main);
    Host host = main.host;
    commands.forEach(name -> line.addSubcommand(name, command(name)));
    // A word that starts with @ is a word, not a file of more arguments.
    return line.setExpandAtFiles(false)
        .setCaseInsensitiveEnumValuesAllowed(true)
        .setColorScheme(CommandLine.Help.defaultColorScheme(CommandLine.Help.Ansi.OFF))
        .setOut(host.out())
        .setErr(host.err());
  }

  private static Object command(String name) {
    return switch (name) {
      case "init" -> new InitCommand();
      case "build" -> new BuildCommand();
      case "buildx" -> BuildxCommand.withOptionsOfBuild();
      case "plan" -> new PlanCommand();
      case "lock" -> new LockCommand();
      case "push" -> new PushCommand();
      case "shell" -> new ShellCommand();
      case "inspect" -> new InspectCommand();
      case "slim" -> new SlimCommand();
      case "repack" -> new RepackCommand();
      case "diff" -> new DiffCommand();
      case "verify" -> new VerifyCommand();
      case "test" -> new TestCommand();
      case "prune-host" -> new PruneHostCommand();
      case "gc" -> new GcCommand();
      case "layers" -> new LayersCommand();
      case "doctor" -> new DoctorCommand();
      case "export-dockerfile" -> new ExportDockerfileCommand();
      case "schema" -> new SchemaCommand();
      case "completion" -> new CompletionCommand();
      default -> throw new IllegalArgumentException(name);
    };
  }

  private static int badArguments(Host host, CommandLine.ParameterException e) {
    host.err().println(Url.redact("error: " + e.getMessage()));
    CommandLine.UnmatchedArgumentException.printSuggestions(e, host.err());
    host.err().println("See '" + e.getCommandLine().getCommandSpec().qualifiedName() + " --help'.");
    return BAD_INPUT;
  }

  private static int failed(Host host, Exception thrown, boolean debug) {
    if (Session.isStopping()) {
      return FAILED;
    }
    Exception e =
        thrown instanceof UncheckedIOException unchecked
            ? requireNonNull(unchecked.getCause())
            : thrown;
    host.err().println("error: " + Url.redact(describe(e)));
    if (debug) {
      e.printStackTrace(host.err());
    }
    return e instanceof InputException ? BAD_INPUT : FAILED;
  }

  private static String describe(Exception e) {
    if (e instanceof NoSuchFileException missing) {
      return missing.getFile() + " does not exist";
    }
    if (e instanceof AccessDeniedException denied) {
      return "no permission for " + denied.getFile();
    }
    if (e instanceof FileAlreadyExistsException exists) {
      return exists.getFile() + " is in the way";
    }
    if (e instanceof VarveException || e instanceof IOException) {
      return Objects.requireNonNullElse(e.getMessage(), e.toString());
    }
    return "Varve itself went wrong (" + e + "); --debug shows where";
  }

  /** Answers {@code --version}. */
  static final class VersionText implements CommandLine.IVersionProvider {
    @Override
    public String[] getVersion() {
      return new String[] {"varve " + Varve.version()};
    }
  }
}
