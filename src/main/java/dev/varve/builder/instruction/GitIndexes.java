package dev.varve.builder.instruction;

import dev.varve.builder.copy.StageFiles;
import dev.varve.format.layer.Tree;
import dev.varve.format.oci.Account;
import dev.varve.format.tar.Entry;
import dev.varve.format.tar.Name;
import dev.varve.recipe.stage.StageStep;
import dev.varve.sandbox.Sandbox;
import dev.varve.sandbox.Toolbox;
import java.io.IOException;
import java.io.OutputStream;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Git's index holds the time and the inode of each file, and a layer keeps neither. To {@code git
 * apply --index} or {@code git diff-index}, an earlier line's checkout would seem edited
 * throughout. One that no line ran git for is left alone: it seems so with Docker too, and a new
 * index would make the digest vary.
 */
final class GitIndexes {
  private static final Pattern INDEX = Pattern.compile("(?s)(|.*/)\\.git(/modules/.+)?/index");

  private static final Pattern ANY_GIT = Pattern.compile("\\bgit\\s");
  private static final Pattern GIT_IN_A_CHECKOUT = Pattern.compile("\\bgit\\s+(?!clone\\b)");

  private GitIndexes() {}

  /** Has the image's git look again at the checkouts that a line may use. That reads them whole. */
  static void refresh(
      Sandbox sandbox, StageStep.RunLine line, StageFiles below, Collection<Name> covered)
      throws IOException {
    if (below.program("git", line.env()).isEmpty()) {
      return;
    }
    for (Map.Entry<Name, Tree.Node> file : below.tree().nodes().entrySet()) {
      Name name = file.getKey();
      Entry index = file.getValue().item().entry();
      Matcher path = INDEX.matcher(name.latin1().endsWith("/index") ? name.latin1() : "");
      if (!path.matches()
          || index.type() != Entry.Type.FILE
          || below.writerOf(file.getValue()).filter(step -> names(step, ANY_GIT)).isEmpty()
          || covered.stream().anyMatch(name::startsWith)) {
        continue;
      }
      Name checkout = Name.ofLatin1(path.group(1));
      if (mayUse(line, checkout)) {
        // Whatever is wrong with the checkout is for the line itself to report.
        sandbox.exec(
            Toolbox.runAs(
                new Account("", index.uid(), index.gid(), List.of(), "/"),
                "/" + checkout.text(),
                line.env(),
                List.of("git", "--git-dir=/" + name.parent().text(), "update-index", "--refresh")),
            OutputStream.nullOutputStream(),
            OutputStream.nullOutputStream());
      }
    }
  }

  private static boolean mayUse(StageStep.RunLine line, Name checkout) {
    return Name.of(line.folder()).startsWith(checkout)
        || names(line, Pattern.compile(checkout.fileName(), Pattern.LITERAL))
        || names(line, GIT_IN_A_CHECKOUT);
  }

  private static boolean names(StageStep step, Pattern words) {
    return step instanceof StageStep.RunLine run
        && words.matcher(String.join(" ", run.command())).find();
  }
}
