package dev.varve.builder.copy;

import com.google.common.primitives.Longs;
import dev.varve.InputException;
import dev.varve.VarveException;
import dev.varve.format.oci.Account;
import dev.varve.format.tar.Entry;
import dev.varve.input.resolve.ResolvedBase;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;

/** The owner that a copy gives its files. */
public record Chown(long uid, long gid) {
  /**
   * Reads {@code USER[:GROUP]} as BuildKit does: a user's number is its group's too, and an unknown
   * name means root.
   */
  public static Optional<Chown> of(String text, StageFiles image, Consumer<String> warnings)
      throws IOException {
    if (text.isEmpty()) {
      return Optional.empty();
    }
    String[] names = text.split(":", 2);
    Long number = Longs.tryParse(names[0]);
    Account user =
        number == null
            ? lookUp(names[0], image, warnings).orElse(Account.ROOT)
            : new Account("", number, number, List.of(), "");
    String group = names.length == 2 ? names[1] : "";
    Long gid = Longs.tryParse(group);
    if (gid == null) {
      gid = group.isEmpty() ? user.gid() : lookUp("0:" + group, image, warnings).orElse(user).gid();
    }
    if (Math.min(user.uid(), gid) < 0 || Math.max(user.uid(), gid) > Integer.MAX_VALUE) {
      throw new InputException("'" + text + "' is no owner");
    }
    return Optional.of(new Chown(user.uid(), gid));
  }

  private static Optional<Account> lookUp(String name, StageFiles image, Consumer<String> warnings)
      throws IOException {
    try {
      return Optional.of(name.matches("(0:)?root") ? Account.ROOT : image.account(name));
    } catch (VarveException unknown) {
      if (image.contents().equals(List.of(ResolvedBase.SCRATCH.content()))) {
        throw new InputException(
            "with --link, or on an empty image, an owner must be given by number");
      }
      warnings.accept(unknown.getMessage() + ", so that name is passed over, as by Docker");
      return Optional.empty();
    }
  }

  public Entry appliedTo(Entry entry) {
    return entry.withOwner(uid, gid);
  }
}
