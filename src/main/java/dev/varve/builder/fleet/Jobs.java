package dev.varve.builder.fleet;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.varve.VarveException;
import dev.varve.builder.fleet.JobWatch.End;
import dev.varve.storage.progress.Event;
import io.fabric8.kubernetes.api.model.batch.v1.Job;
import java.io.IOException;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.function.Function;
import org.apache.commons.io.function.IOSupplier;

/**
 * Has layers built, each by a Job that other builds may share. Whoever sees a Job end removes it,
 * so the registry cache decides whether one that is gone did its work.
 */
final class Jobs {
  private static final int MOST_STARTS = 3;

  /** For the build that started a Job to see its end too. */
  private static final int POLLS_FOR_OWNER = 3;

  private final Cluster cluster;
  private final WorkerSecret secret;
  private final Timing timing;
  private final Consumer<Event> events;
  private final Set<JobWatch> running = ConcurrentHashMap.newKeySet();

  Jobs(Cluster cluster, WorkerSecret secret, Timing timing, Consumer<Event> events) {
    this.cluster = cluster;
    this.secret = secret;
    this.timing = timing;
    this.events = events;
  }

  /**
   * Returns the size of what was built, as far as its worker was heard.
   *
   * @param manifest makes the Job, given the name of its Secret
   * @param isCached asks the registry cache for the layer
   */
  long run(
      String name,
      String layer,
      Function<String, ObjectNode> manifest,
      IOSupplier<Boolean> isCached)
      throws IOException {
    for (int start = 1; ; start++) {
      Job job = cluster.start(name, manifest, secret, /* insist= */ start == 1);
      boolean own = cluster.isOwn(job);
      JobWatch.Outcome outcome = new JobWatch(cluster, job, layer, timing, running, events).await();
      End end = outcome.end();
      if (end != End.REMOVED) {
        timing.sleep(own ? 0 : POLLS_FOR_OWNER);
        cluster.remove(job);
      }
      if (end == End.COMPLETE && own) {
        return outcome.size();
      }
      // Another build's Job may have failed for its own logins or limits.
      if (end == End.FAILED && (own || start > 1)) {
        throw new VarveException(outcome.message());
      }
      if (isCached.get()) {
        return outcome.size();
      }
      String why =
          end == End.REMOVED
              ? outcome.message()
              : "the Job that another run started for " + layer + " did not build it";
      if (start == MOST_STARTS) {
        throw new VarveException(why);
      }
      events.accept(new Event.Phase(layer, "starting again, since " + why));
    }
  }
}
