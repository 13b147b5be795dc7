package dev.varve.builder.copy;

import com.google.common.base.Splitter;
import com.google.common.collect.ImmutableMap;
import com.google.common.collect.Sets;
import dev.varve.format.oci.Account;
import dev.varve.format.tar.Name;
import dev.varve.recipe.NewAccount;
import dev.varve.recipe.Position;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * The lines of the files that list users and groups. A shadow file that has none is left without.
 */
public record AccountFiles(
    List<String> passwd, List<String> group, List<String> shadow, List<String> gshadow) {
  /** In the order of the fields. */
  public static final List<Name> NAMES =
      Stream.of("passwd", "group", "shadow", "gshadow")
          .map(name -> Name.of("etc/" + name))
          .toList();

  /**
   * The groups of a GPU's devices, which many bases lack, under the numbers that Ubuntu 24.04 gives
   * them.
   */
  public static final ImmutableMap<String, Integer> GPU_GROUPS =
      ImmutableMap.of("video", 44, "render", 992);

  /** With one more account, as {@code useradd} would leave them. It has no password. */
  public AccountFiles with(NewAccount account, String shell) {
    AccountFiles files =
        new AccountFiles(
            new ArrayList<>(passwd),
            new ArrayList<>(group),
            new ArrayList<>(shadow),
            new ArrayList<>(gshadow));
    files.addUser(account, shell);
    for (String wanted : account.groups()) {
      String name = files.findOrAddGroup(wanted, account.position());
      join(files.group, name, account.name());
      join(files.gshadow, name, account.name());
    }
    return files;
  }

  public Account account(String user) {
    return Account.of(user, passwd, group);
  }

  /** The numbers of a file's users or groups, by their names. */
  public static Map<String, String> numbers(List<String> lines) {
    Map<String, String> numbers = new LinkedHashMap<>();
    for (String line : lines) {
      List<String> fields = fields(line);
      numbers.putIfAbsent(fields.get(0), fields.get(2));
    }
    return numbers;
  }

  private void addUser(NewAccount account, String shell) {
    String name = account.name();
    String uid = Integer.toString(account.uid());
    Optional<String> known = find(passwd, 0, name, 2);
    if (known.isPresent()) {
      if (account.uidIsStated() && !known.get().equals(uid)) {
        throw account
            .position()
            .error(
                "the image has %s already, as the uid %s; leave 'uid' out"
                    .formatted(name, known.get()));
      }
      String home = find(passwd, 0, name, 5).orElseThrow();
      if (!List.of(home, NewAccount.usualHome(name)).contains(account.home())) {
        throw account
            .position()
            .error(
                "the image has %s already, with the home %s; leave 'home' out"
                    .formatted(name, home));
      }
      return;
    }
    Optional<String> other = find(passwd, 2, uid, 0);
    if (other.isPresent()) {
      throw account
          .position()
          .error(
              "the uid %s is that of %s; choose another, or name that account"
                  .formatted(uid, other.get()));
    }
    if (find(group, 0, name, 2).isEmpty()) {
      addGroup(name, find(group, 2, uid, 0).isEmpty() ? account.uid() : freeGid(account.uid()));
    }
    passwd.add(
        String.join(
            ":", name, "x", uid, find(group, 0, name, 2).orElseThrow(), "", account.home(), shell));
    if (!shadow.isEmpty()) {
      shadow.add(name + ":!:::::::");
    }
  }

  /** Returns the name of a group that is given as {@code NAME} or {@code NAME:GID}. */
  private String findOrAddGroup(String wanted, Position place) {
    String[] parts = wanted.split(":", 2);
    Optional<String> known = find(group, 0, parts[0], 2);
    if (parts.length == 2) {
      // A device goes by the number, whatever the image calls it.
      Optional<String> holder = find(group, 2, parts[1], 0);
      if (holder.isPresent()) {
        return holder.get();
      }
      if (known.isPresent()) {
        throw place.error(
            "the image has the group %s already, as the gid %s; give %s another name"
                .formatted(parts[0], known.get(), parts[1]));
      }
      addGroup(parts[0], Integer.parseInt(parts[1]));
    } else if (known.isEmpty()) {
      Integer usual = GPU_GROUPS.get(wanted);
      if (usual == null) {
        throw place.error(
            "the image has no group %s; to make it, write %1$s:GID".formatted(wanted));
      }
      addGroup(wanted, freeGid(usual));
    }
    return parts[0];
  }

  private int freeGid(int least) {
    return IntStream.iterate(least, gid -> gid + 1)
        .filter(gid -> find(group, 2, Integer.toString(gid), 0).isEmpty())
        .findFirst()
        .orElseThrow();
  }

  private void addGroup(String name, int gid) {
    group.add(name + ":x:" + gid + ":");
    if (!gshadow.isEmpty()) {
      gshadow.add(name + ":!::");
    }
  }

  /** Both files of groups have the members in their fourth field. */
  private static void join(List<String> lines, String group, String user) {
    lines.replaceAll(
        line -> {
          List<String> fields = fields(line);
          Set<String> members =
              Sets.newLinkedHashSet(Splitter.on(',').omitEmptyStrings().split(fields.get(3)));
          return fields.get(0).equals(group) && members.add(user)
              ? String.join(":", fields.subList(0, 3)) + ":" + String.join(",", members)
              : line;
        });
  }

  /** The field {@code answer} of the first line whose field {@code key} has a value. */
  private static Optional<String> find(List<String> lines, int key, String value, int answer) {
    return lines.stream()
        .map(AccountFiles::fields)
        .filter(fields -> fields.get(key).equals(value))
        .map(fields -> fields.get(answer))
        .findFirst();
  }

  /** Fields may be missing at the end of a line. */
  private static List<String> fields(String line) {
    return Splitter.on(':').splitToList(line + ":::");
  }
}
