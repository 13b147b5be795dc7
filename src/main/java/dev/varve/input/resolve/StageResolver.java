package dev.varve.input.resolve;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.ImmutableList;
import com.google.common.collect.Iterables;
import dev.varve.Background;
import dev.varve.InputException;
import dev.varve.VarveException;
import dev.varve.format.oci.Digest;
import dev.varve.input.lock.LockFile;
import dev.varve.input.lock.Pinning;
import dev.varve.input.lock.StagePins;
import dev.varve.recipe.Settings;
import dev.varve.recipe.expr.Spelling;
import dev.varve.recipe.plan.BuildUnit;
import dev.varve.recipe.source.Base;
import dev.varve.recipe.source.SourcePin;
import dev.varve.recipe.stage.CompiledStages;
import dev.varve.recipe.stage.Dockerfile;
import dev.varve.recipe.stage.FileOrigin;
import dev.varve.recipe.stage.StageCompiler;
import dev.varve.storage.progress.Event;
import java.io.IOException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.function.Predicate;

/**
 * Makes a {@link ResolvedImage} of a Dockerfile.
 *
 * @param locked whether to refuse what is not pinned
 */
public record StageResolver(
    Dockerfile file, StageImages images, RemotePins remotes, boolean locked, Consumer<Event> events)
    implements Resolver {
  private static final int DOWNLOADS_AT_ONCE = 4;

  private enum Purpose {
    BUILD,
    LOCK,
    PLAN,
    PLAN_ONLINE
  }

  @Override
  public ResolvedImage resolve(List<BuildUnit> named) throws IOException {
    ResolvedImage image = resolve(Purpose.BUILD, name -> false);
    image.recipe().warnings().forEach(text -> events.accept(new Event.Warning(text)));
    image
        .stages()
        .orElseThrow()
        .compiled()
        .notices()
        .forEach(text -> events.accept(new Event.Notice(text)));
    return image;
  }

  @Override
  public ResolvedImage resolveToLock(
      List<BuildUnit> named, boolean refreshBase, Predicate<String> update) throws IOException {
    ResolvedImage image = resolve(Purpose.LOCK, update);
    Set<String> known = image.stages().orElseThrow().lock().layers().keySet();
    for (BuildUnit unit : named) {
      if (!known.contains(unit.name())) {
        throw new InputException(
            file.path()
                + " has no image or address '"
                + unit.name()
                + "'"
                + Spelling.hint(unit.name(), known));
      }
    }
    return image;
  }

  @Override
  public ResolvedImage peek(boolean online) throws IOException {
    return resolve(online ? Purpose.PLAN_ONLINE : Purpose.PLAN, name -> false);
  }

  private ResolvedImage resolve(Purpose purpose, Predicate<String> update) throws IOException {
    StagePins lock = new StagePins(LockFile.read(file.lockPath()), update);
    Map<Base, ResolvedBase> bases = new LinkedHashMap<>();
    CompiledStages compiled =
        StageCompiler.compile(
            file,
            base -> {
              if (!bases.containsKey(base)) {
                bases.put(base, image(base, lock, purpose));
              }
              return requireNonNull(bases.get(base)).config();
            });
    Map<FileOrigin.Remote, SourcePin> pins = new ConcurrentHashMap<>();
    List<FileOrigin.Remote> addresses =
        ImmutableList.copyOf(Iterables.filter(compiled.origins(), FileOrigin.Remote.class));
    Background.forEach(
        "add",
        DOWNLOADS_AT_ONCE,
        addresses,
        remote -> address(remote, lock, purpose).ifPresent(pin -> pins.put(remote, pin)));
    if (locked && !lock.unpinned().isEmpty()) {
      throw notLocked(lock.unpinned().get(0));
    }
    ResolvedStages stages =
        new ResolvedStages(file, compiled, bases, pins, lock.unpinned(), lock.file());
    ResolvedBase base = stages.baseOf(compiled.image());
    Pinning none =
        new Pinning(
            compiled.graph(),
            Settings.NONE,
            base.lock(),
            Optional.empty(),
            Optional.empty(),
            remotes.sources());
    return new ResolvedImage(
        compiled.recipe(),
        compiled.graph(),
        base,
        Optional.of(base.system()).filter(os -> !os.id().isEmpty()),
        Optional.empty(),
        none,
        Optional.of(stages));
  }

  private ResolvedBase image(Base base, StagePins lock, Purpose purpose) throws IOException {
    boolean stated = base instanceof Base.Registry && base.describe().contains("@");
    Optional<Digest> pin =
        stated
            ? Optional.empty()
            : locked(base.describe(), lock).map(known -> Digest.parse(known.id()));
    boolean peek = purpose == Purpose.PLAN || purpose == Purpose.PLAN_ONLINE;
    ResolvedBase found =
        images.find(
            base,
            new StageImages.Search(
                pin,
                file.options().pull() || purpose == Purpose.LOCK,
                peek,
                purpose == Purpose.PLAN_ONLINE));
    if (!stated && found.isKnown()) {
      lock.pin(base.describe(), SourcePin.of(String.valueOf(found.lock().digest())));
    }
    return found;
  }

  private Optional<SourcePin> address(FileOrigin.Remote remote, StagePins lock, Purpose purpose)
      throws IOException {
    Optional<SourcePin> pin = RemotePins.stated(remote);
    if (pin.isEmpty()) {
      pin = locked(remote.identity(), lock);
      pin =
          pin.isPresent()
              ? pin
              : purpose == Purpose.PLAN
                  ? remotes.remembered(remote)
                  : Optional.of(remotes.lookUp(remote));
      pin.ifPresent(known -> lock.pin(remote.identity(), known));
    }
    if (pin.isPresent() && !pin.get().id().startsWith(remote.checksum().orElse(""))) {
      throw new VarveException(
          "%s is %s, and its checksum says %s"
              .formatted(remote.describe(), pin.get().id(), remote.checksum().orElseThrow()));
    }
    return pin;
  }

  private Optional<SourcePin> locked(String name, StagePins lock) {
    if (locked && lock.locked(name).isEmpty()) {
      throw notLocked(name);
    }
    return lock.locked(name);
  }

  private VarveException notLocked(String name) {
    return new VarveException(
        "--locked refuses %s, which %s does not pin as it is now; run 'varve lock'"
            .formatted(name, file.lockPath()));
  }
}
