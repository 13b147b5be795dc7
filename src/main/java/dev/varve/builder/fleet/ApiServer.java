package dev.varve.builder.fleet;

import static java.util.Objects.requireNonNullElse;

import com.google.common.base.Throwables;
import dev.varve.Background;
import dev.varve.VarveException;
import dev.varve.storage.net.RetryPolicy;
import dev.varve.storage.net.TransientException;
import io.fabric8.kubernetes.client.Config;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientBuilder;
import io.fabric8.kubernetes.client.KubernetesClientException;
import java.io.Closeable;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.IdentityHashMap;
import java.util.Optional;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import java.util.function.Function;

/**
 * Requests to a cluster. A refusal is a {@link VarveException}, and a server that is away an {@link
 * IOException}.
 */
final class ApiServer implements Closeable {
  /** A server that has just started denies everything until it has read its roles. */
  private static final Duration TO_START = Duration.ofSeconds(30);

  private final Kubeconfig kubeconfig;
  private final Optional<String> namespace;

  private final RetryPolicy retryPolicy;

  /** One for each login, since a request with an earlier one may be under way. */
  private final IdentityHashMap<Config, KubernetesClient> clients = new IdentityHashMap<>();

  private final AtomicBoolean toldOfOutage = new AtomicBoolean();
  private volatile boolean answered;
  private volatile Instant startingUntil = Instant.MIN;

  ApiServer(
      Kubeconfig kubeconfig, Optional<String> namespace, Timing timing, Consumer<String> notices) {
    this.kubeconfig = kubeconfig;
    this.namespace = namespace;

    Consumer<String> onceForAllJobs =
        text -> {
          if (!toldOfOutage.getAndSet(true)) {
            notices.accept(text);
          }
        };
    this.retryPolicy =
        timing.retry().with(new RetryPolicy.Patience(timing.patience(), false, onceForAllJobs));
  }

  /**
   * Waits for a server that has answered before, so the request must bear being sent twice. {@code
   * what} completes "cannot".
   */
  <T> T ask(String what, Function<KubernetesClient, T> request) throws IOException {
    return retryPolicy.retry(() -> askOnce(what, request));
  }

  <T> T askOnce(String what, Function<KubernetesClient, T> request) throws IOException {
    for (boolean renewed = false; ; renewed = true) {
      Config login = login();
      KubernetesClient client = client(login);
      try {
        T result = inTime(client, request);
        answered = true;
        toldOfOutage.set(false);
        return result;
      } catch (KubernetesClientException e) {
        if (e.getCode() != 401 || renewed || !kubeconfig.reject(login)) {
          throw failure(what, client, e);
        }
      }
    }
  }

  private Config login() throws IOException {
    try {
      return kubeconfig.current();
    } catch (VarveException e) {
      if (answered) {
        // A plugin that has worked may only lack the network now.
        throw new TransientException(String.valueOf(e.getMessage()), e);
      }
      throw e;
    }
  }

  private synchronized KubernetesClient client(Config login) {
    return clients.computeIfAbsent(
        login,
        config -> {
          config.setNamespace(
              namespace.orElse(requireNonNullElse(config.getNamespace(), "default")));
          config.setRequestRetryBackoffLimit(0);
          // Java would keep sending on an HTTP/2 connection whose other end is gone.
          config.setHttp2Disable(true);
          try {
            return new KubernetesClientBuilder().withConfig(config).build();
          } catch (KubernetesClientException e) {
            throw new VarveException(
                "cannot use the kubeconfig's settings for "
                    + config.getMasterUrl()
                    + ": "
                    + Throwables.getRootCause(e),
                e);
          }
        });
  }

  /** Fabric8's own time-out ends with a reply's headers. */
  private <T> T inTime(KubernetesClient client, Function<KubernetesClient, T> request)
      throws IOException {
    Future<T> reply = Background.once("kubernetes", () -> request.apply(client));
    try {
      return reply.get(retryPolicy.stall().toMillis(), TimeUnit.MILLISECONDS);
    } catch (TimeoutException e) {
      throw new KubernetesClientException("no answer in " + retryPolicy.stall().toSeconds() + " s");
    } catch (ExecutionException e) {
      throw Background.cause(e);
    } catch (InterruptedException e) {
      throw Background.interrupted("interrupted");
    } finally {
      reply.cancel(true);
    }
  }

  /** Throws a refusal, and returns a failure that may pass. */
  private TransientException failure(
      String what, KubernetesClient client, KubernetesClientException e) {

    String cause =
        e.getStatus() != null
            ? e.getStatus().getMessage()
            : requireNonNullElse(Throwables.getRootCause(e).getMessage(), "cannot connect");
    String message =
        "cannot %s in the namespace %s at %s: %s"
            .formatted(what, client.getNamespace(), client.getMasterUrl(), cause);
    int code = e.getCode();
    boolean denied = code == 401 || code == 403;
    if (code < 400 || code == 408 || code == 429 || code >= 500) {
      startingUntil = answered ? Instant.now().plus(TO_START) : Instant.MIN;
    } else if (!denied || Instant.now().isAfter(startingUntil)) {
      throw new VarveException(message, e);
    }
    return new TransientException(message, e, /* neverReached= */ !answered);
  }

  @Override
  public synchronized void close() {
    clients.values().forEach(KubernetesClient::close);
  }
}
