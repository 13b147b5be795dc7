package dev.varve.builder.step;

import dev.varve.format.tar.Entries;
import dev.varve.input.packages.Installer;
import dev.varve.recipe.Pin;
import dev.varve.recipe.Work;
import dev.varve.recipe.plan.Script;
import dev.varve.sandbox.Shell;
import java.io.IOException;
import java.util.List;

/** Applies a layer's patches and edits, after its system packages and before pip. */
record Patcher(Task task) implements Installer {
  @Override
  public boolean readsSources() {
    return false;
  }

  @Override
  public List<Pin> resolve(Shell shell) {
    return List.of();
  }

  @Override
  public void stage(List<Pin> pins, Shell shell) throws IOException {
    List<Work.Patch> patches = task.node().work().patches();
    Entries files =
        sink -> {
          for (int i = 0; i < patches.size(); i++) {
            sink.addFile(Script.patchPath(i, patches.get(i)), task.patches().get(i));
          }
        };
    shell.sandbox().copyIn("/", files);
  }

  @Override
  public void install(List<Pin> pins, Shell shell) throws IOException {
    StepScripts.run(StepScripts.PREPARATION, "patching its sources", shell);
  }
}
