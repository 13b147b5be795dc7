package dev.varve.builder.assemble;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.varve.Varve;
import dev.varve.builder.copy.AccountFiles;
import dev.varve.builder.copy.LayerDraft;
import dev.varve.builder.copy.StageTrees;
import dev.varve.format.layer.ListedTree;
import dev.varve.format.oci.Account;
import dev.varve.format.oci.Digest;
import dev.varve.format.tar.Entry;
import dev.varve.format.tar.Name;
import dev.varve.input.resolve.ResolvedImage;
import dev.varve.recipe.NewAccount;
import dev.varve.storage.cache.Cache;
import dev.varve.storage.cache.LayerRecord;
import dev.varve.storage.cache.LayerResult;
import dev.varve.storage.cache.Packager;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * The layer that holds an image's {@code accounts}. It lies on top, so that a new user rebuilds
 * nothing.
 */
public record AccountsLayer(ResolvedImage resolved, StageTrees trees, Packager packager) {
  static final String NAME = "accounts";

  /** Absent if the recipe has none. */
  Optional<LayerRecord> above(List<LayerResult> shipped) throws IOException {
    List<NewAccount> accounts = resolved.recipe().accounts();
    if (accounts.isEmpty()) {
      return Optional.empty();
    }
    Digest key = Cache.key("accounts", accounts, StageTrees.contents(resolved.base(), shipped));
    return Optional.of(
        packager
            .cache()
            .computeIfAbsent(
                key,
                LayerRecord.class,
                () -> write(trees.of(resolved.base(), shipped)),
                LayerRecord::blobs));
  }

  private LayerRecord write(ListedTree image) throws IOException {
    List<Name> names = new ArrayList<>();
    List<List<String>> before = new ArrayList<>();
    for (Name name : AccountFiles.NAMES) {
      names.add(image.resolve(name));
      before.add(new ImageText(packager).lines(image, name));
    }
    AccountFiles files =
        new AccountFiles(before.get(0), before.get(1), before.get(2), before.get(3));
    String shell =
        image.entry(image.resolve(Name.of("bin/bash"))).isPresent() ? "/bin/bash" : "/bin/sh";
    LayerDraft draft = new LayerDraft(image, Varve.EPOCH.getEpochSecond());
    for (NewAccount account : resolved.recipe().accounts()) {
      int users = files.passwd().size();
      files = files.with(account, shell);
      if (files.passwd().size() > users) {
        makeHome(files.account(account.name()), draft);
      }
    }
    List<List<String>> after =
        List.of(files.passwd(), files.group(), files.shadow(), files.gshadow());
    for (int i = 0; i < names.size(); i++) {
      if (!after.get(i).equals(before.get(i))) {
        Name name = names.get(i);
        byte[] text = (String.join("\n", after.get(i)) + "\n").getBytes(UTF_8);
        draft.makeFolders(name.parent(), 0755, Optional.empty());
        draft.put(
            image.entry(name).orElse(Entry.file(name, 0644, 0)).withSize(text.length),
            name,
            () -> new ByteArrayInputStream(text));
      }
    }
    return packager.write(draft::into);
  }

  /** A folder that is there already becomes the user's too. What is in it keeps its owners. */
  private static void makeHome(Account user, LayerDraft draft) throws IOException {
    Name home = draft.resolve(Name.ROOT, Name.of(user.home()));
    draft.makeFolders(home, 0755, Optional.empty());
    Entry folder = draft.at(home).orElseThrow();
    boolean shared = home.isRoot() || (folder.mode() & 01000) != 0;
    if (!shared) {
      draft.put(folder.withOwner(user.uid(), user.gid()));
    }
  }
}
