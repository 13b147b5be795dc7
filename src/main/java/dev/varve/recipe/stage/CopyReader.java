package dev.varve.recipe.stage;

import static com.google.common.io.Files.simplifyPath;

import dev.varve.InputException;
import dev.varve.recipe.dockerfile.Expansion;
import dev.varve.recipe.dockerfile.Heredoc;
import dev.varve.recipe.dockerfile.Instruction;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** Reads {@code COPY} and {@code ADD}. */
record CopyReader(Instruction instruction, StageState stage) {
  /** {@code from} is what its paths lie in. */
  StageStep.CopyLine read(FileOrigin from) {
    List<String> words = instruction.arguments();
    List<StageStep.Copied> sources = new ArrayList<>();
    List<StageStep.Copied> heredocs = new ArrayList<>();
    for (String word : words.subList(0, words.size() - 1)) {
      Optional<Heredoc> heredoc =
          Heredoc.opening(word)
              .flatMap(
                  opened ->
                      instruction.heredocs().stream()
                          .filter(one -> one.name().equals(opened.name()))
                          .findFirst());
      if (heredoc.isPresent()) {
        heredocs.add(inline(heredoc.get()));
      } else {
        sources.add(source(stage.expand(word), from));
      }
    }
    if (checksum().isPresent()
        && (sources.size() != 1 || !(sources.get(0).from() instanceof FileOrigin.Remote))) {
      throw new InputException("--checksum goes with one source, which is an address");
    }
    sources.addAll(heredocs);
    String written = stage.expand(instruction.lastArgument());
    boolean folder = written.matches("(?s)(.*/)?\\.?");
    FileMode chmod = new FileMode(stage.expand(instruction.value("chmod")));
    // BuildKit makes no independent layer of a copy that has --chmod.
    boolean link = instruction.isOn("link", false) && chmod.text().isEmpty();
    return new StageStep.CopyLine(
        instruction.text(),
        stage.files,
        sources,
        stage.absolute(written) + (folder ? "/" : ""),
        stage.expand(instruction.value("chown")),
        chmod,
        instruction.values("exclude"),
        link);
  }

  private Optional<String> checksum() {
    return Optional.of(stage.expand(instruction.value("checksum"))).filter(text -> !text.isEmpty());
  }

  private StageStep.Copied inline(Heredoc heredoc) {
    String text =
        heredoc.expands()
            ? Expansion.document(heredoc.content(), stage.variables)
            : heredoc.content();
    return new StageStep.Copied(new FileOrigin.Inline(heredoc.name(), text, 0644), "/", "", false);
  }

  private StageStep.Copied source(String path, FileOrigin from) {
    boolean add = instruction.keyword().equals("ADD");
    Optional<FileOrigin> git =
        GitAddress.parse(path, instruction.isOn("keep-git-dir", false), checksum());
    if (git.isPresent() || path.matches("https?://.*")) {
      if (!add) {
        throw new InputException("COPY takes no address; ADD does");
      }
      if (git.isEmpty()
          && checksum().filter(text -> !text.matches("sha256:[0-9a-f]{64}")).isPresent()) {
        throw new InputException(
            "the --checksum of a download is sha256: and 64 hexadecimal digits");
      }
      return new StageStep.Copied(
          git.orElse(new FileOrigin.Download(path, checksum())),
          "/",
          "",
          git.isEmpty() && instruction.isOn("unpack", false));
    }
    if (instruction.isOn("parents", false)) {
      int pivot = path.indexOf("/./");
      String pattern = simplifyPath("/" + path.substring(pivot + 1)).substring(1);
      return new StageStep.Copied(
          from,
          simplifyPath("/" + path.substring(0, Math.max(pivot, 0))),
          pattern.isEmpty() ? StageStep.Copied.NO_NAME : pattern,
          false);
    }
    return new StageStep.Copied(
        from, simplifyPath("/" + path), "", instruction.isOn("unpack", add));
  }
}
