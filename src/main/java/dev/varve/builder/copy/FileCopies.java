package dev.varve.builder.copy;

import dev.varve.Varve;
import dev.varve.builder.rootfs.FileIndexes;
import dev.varve.format.layer.FileTree;
import dev.varve.format.layer.ListedTree;
import dev.varve.format.oci.Account;
import dev.varve.format.tar.BodySpool;
import dev.varve.format.tar.Entries;
import dev.varve.input.resolve.ResolvedBase;
import dev.varve.recipe.NewAccount;
import dev.varve.recipe.Work;
import dev.varve.recipe.stage.FileMode;
import dev.varve.storage.cache.LayerResult;
import dev.varve.storage.progress.CheckException;
import java.io.IOException;
import java.util.List;
import java.util.Optional;

/**
 * Carries out a layer's {@code files}.
 *
 * @param accounts those that the finished image gains, and that may own files before then
 */
public record FileCopies(StageTrees trees, FileIndexes indexes, List<NewAccount> accounts) {
  /** The files that a layer lays on those below it. Their bytes lie in {@code spool}. */
  public LayerDraft draft(
      List<Work.FileCopy> copies,
      List<? extends Entries> sources,
      ResolvedBase base,
      List<LayerResult> layers,
      BodySpool spool)
      throws IOException {
    StageFiles below = new StageFiles(base, layers, indexes, trees);
    FileTree from = ListedTree.of(List.copyOf(sources));
    long time = Varve.EPOCH.getEpochSecond();
    LayerDraft draft = new LayerDraft(below.tree(), time);
    for (Work.FileCopy copy : copies) {
      Selection selection =
          Selection.of(
              from,
              "'files' copies from the layer's sources, and /src",
              copy.from(),
              "",
              List.of());
      if (selection.matches().isEmpty()) {
        throw new CheckException(
            "'files' finds nothing that matches '" + copy.from() + "' among the layer's sources");
      }
      String to = selection.matches().size() > 1 ? copy.to() + "/" : copy.to();
      new Copier(draft, spool, owner(copy.owner(), below), new FileMode(""), time)
          .copy(selection.withFileMode(new FileMode(copy.mode())), to);
    }
    return draft;
  }

  /** A user's number alone is its group's too, as in a Dockerfile. */
  private Optional<Chown> owner(String written, StageFiles below) throws IOException {
    if (written.isEmpty()) {
      return Optional.empty();
    }
    AccountFiles files = below.accountFiles();
    for (NewAccount account : accounts) {
      // The groups that it joins may come with later layers.
      List<String> named =
          account.groups().stream()
              .filter(group -> written.endsWith(":" + group.replaceFirst(":.*", "")))
              .toList();
      files =
          files.with(
              new NewAccount(
                  account.name(),
                  account.uid(),
                  account.uidIsStated(),
                  account.home(),
                  named,
                  account.position()),
              "");
    }
    Account user = files.account(written.matches("\\d+") ? written + ":" + written : written);
    return Optional.of(new Chown(user.uid(), user.gid()));
  }
}
