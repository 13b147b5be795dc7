package dev.varve.recipe.yaml;

import static com.google.common.io.Files.simplifyPath;
import static java.util.Objects.requireNonNull;

import com.google.common.collect.Maps;
import dev.varve.recipe.FindingKind;
import dev.varve.recipe.NewAccount;
import dev.varve.recipe.Policy;
import dev.varve.recipe.Settings;
import dev.varve.recipe.expr.Scalar;
import dev.varve.recipe.expr.Table;
import dev.varve.recipe.expr.Value;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Reads the keys that image files and layers share. */
final class SettingsReader {
  private static final Pattern FOLDER = Pattern.compile("[^:$]+");
  private static final Pattern PORTS =
      Pattern.compile("(?i)(\\d{1,5})(?:-(\\d{1,5}))?(?:/(tcp|udp|sctp))?");
  private static final Pattern SIGNAL =
      Pattern.compile(
          "(?i)[1-9]|[1-5]\\d|6[0-4]|(SIG)?(HUP|INT|QUIT|ILL|TRAP|ABRT|BUS|FPE|KILL|USR[12]|SEGV|PIPE"
              + "|ALRM|TERM|STKFLT|CHLD|CONT|STOP|TSTP|TTIN|TTOU|URG|XCPU|XFSZ|VTALRM|PROF|WINCH|IO|PWR"
              + "|SYS|RTMIN(\\+([1-9]|1[0-5]))?|RTMAX(-([1-9]|1[0-4]))?)");

  private static final Pattern USER = Pattern.compile("[A-Za-z_][\\w.-]{0,31}");
  private static final Pattern GROUP = Pattern.compile(USER + "(:\\d{1,9})?");
  private static final Pattern HOME = Pattern.compile("/[^:\\p{Cntrl}]+");

  /** Clear of the users that bases have, such as Ubuntu's 1000. */
  private static final int FIRST_UID = 10_001;

  private SettingsReader() {}

  static Settings read(Table table) {
    return new Settings(
        variables(table.tableOrEmpty("env")),
        table.tableOrEmpty("paths").read((name, folders) -> folders(folders)),
        table.stringsIfGiven("entrypoint"),
        table.stringsIfGiven("command"),
        table.string("user"),
        table.text("workdir").map(Scalar::absolutePath),
        table.tableOrEmpty("labels").read((name, value) -> value.single().text()),
        table.texts("expose").stream().flatMap(SettingsReader::ports).toList(),
        table.texts("volumes").stream().map(Scalar::absolutePath).toList(),
        table
            .text("stop-signal")
            .map(signal -> signal.matching(SIGNAL, "a signal, such as SIGINT or 2")),
        table.table("healthcheck").flatMap(HealthcheckReader::read));
  }

  private static Stream<String> ports(Scalar item) {
    Matcher ports = PORTS.matcher(item.text());
    if (ports.matches()) {
      int first = Integer.parseInt(ports.group(1));
      int last = ports.group(2) == null ? first : Integer.parseInt(ports.group(2));
      String protocol = Objects.requireNonNullElse(ports.group(3), "tcp").toLowerCase(Locale.ROOT);
      if (0 < first && first <= last && last <= 65535) {
        return IntStream.rangeClosed(first, last).mapToObj(port -> port + "/" + protocol);
      }
    }
    throw item.error(
        "expected a port from 1 to 65535, as in 8000, 53/udp or 9000-9010, found '"
            + item.text()
            + "'");
  }

  static Map<String, String> variables(Table env) {
    return env.read(
        (name, value) -> {
          String text = value.single().text();
          if (Pattern.compile("\\$\\{?" + name + "\\b").matcher(text).find()) {
            throw value.error(
                "%s refers to itself, but variables are not expanded; to add to it, write 'paths: {%s: [FOLDER]}'"
                    .formatted(name, name));
          }
          return text;
        });
  }

  private static List<String> folders(Value list) {
    String expected = "one folder, without ':' or '$' (the old value is kept behind it)";
    return list.texts().stream()
        .map(folder -> folder.matching(FOLDER, expected))
        .distinct()
        .toList();
  }

  static List<NewAccount> accounts(Table image) {
    List<NewAccount> accounts = new ArrayList<>();
    for (Table account : image.tables("accounts")) {
      String name = account.required("name").matching(USER, "a user's name, such as app");
      accounts.add(
          new NewAccount(
              name,
              account.text("uid").map(Scalar::number).orElse(FIRST_UID + accounts.size()),
              account.text("uid").isPresent(),
              account
                  .text("home")
                  .map(home -> simplifyPath(home.matching(HOME, "an absolute path without ':'")))
                  .orElse(NewAccount.usualHome(name)),
              account.texts("groups").stream()
                  .map(group -> group.matching(GROUP, "a group, as NAME or NAME:GID"))
                  .toList(),
              account.origin().position()));
    }
    return List.copyOf(accounts);
  }

  static Policy policy(Table image) {
    return new Policy(
        image.flag("strict", false),
        image.texts("allow").stream().map(SettingsReader::allowed).toList());
  }

  /** An item of an image file's {@code allow}. */
  private static Policy.Allowed allowed(Scalar item) {
    String[] words = item.text().split(":", 2);
    Map<String, FindingKind> kinds =
        Maps.uniqueIndex(List.of(FindingKind.values()), FindingKind::toString);
    String kind = item.with(words[0].strip()).oneOf(List.copyOf(kinds.keySet()));
    return new Policy.Allowed(
        requireNonNull(kinds.get(kind)), words.length == 1 ? "*" : words[1].strip());
  }
}
