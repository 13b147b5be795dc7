package dev.varve.builder.fleet;

import dev.varve.VarveException;
import io.fabric8.kubernetes.api.model.NamedContext;
import io.fabric8.kubernetes.client.Config;
import io.fabric8.kubernetes.client.KubernetesClientException;
import io.fabric8.kubernetes.client.internal.KubeConfigUtils;
import java.io.File;
import java.io.IOException;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Which cluster is meant, and a login for it that is renewed when it expires. */
final class Kubeconfig {
  private final Supplier<Config> settings;
  private final Optional<ExecPlugin> plugin;
  private @Nullable Config current;
  private Instant expiry = Instant.MAX;

  Kubeconfig(Supplier<Config> settings, Optional<ExecPlugin> plugin) {
    this.settings = settings;
    this.plugin = plugin;
  }

  /** The user's current context, or in a pod its service account. */
  static Kubeconfig find(Consumer<String> notices) {
    List<File> files =
        Config.getKubeconfigFilenames().stream()
            .map(File::new)
            .filter(file -> file.isFile() && file.length() > 0)
            .toList();
    return withPlugin(files, notices).orElseGet(Kubeconfig::withoutPlugin);
  }

  private static Kubeconfig withoutPlugin() {
    Config config = Config.autoConfigure(null);
    if (config.getCurrentContext() == null && System.getenv("KUBERNETES_SERVICE_HOST") == null) {
      throw new VarveException(
          "no kubeconfig names a cluster; set KUBECONFIG, or choose a context with kubectl");
    }
    return new Kubeconfig(() -> config, Optional.empty());
  }

  /** Empty unless the user of the files' current context logs in through a plugin. */
  static Optional<Kubeconfig> withPlugin(List<File> files, Consumer<String> notices) {
    var parsed =
        files.stream()
            .map(Kubeconfig::parse)
            .toArray(io.fabric8.kubernetes.api.model.Config[]::new);
    Supplier<Config> settings =
        () -> {
          Config config = Config.empty();
          // With a provider, Fabric8 never runs the plugin itself.
          config.setOauthTokenProvider(() -> "");
          KubeConfigUtils.merge(config, null, parsed);
          Config.configFromSysPropsOrEnvVars(config);
          return config;
        };
    NamedContext context = settings.get().getCurrentContext();
    if (context == null) {
      return Optional.empty();
    }
    return Stream.of(parsed)
        .flatMap(file -> Stream.ofNullable(file.getUsers()).flatMap(List::stream))
        .filter(user -> user.getUser() != null)
        .filter(user -> user.getName().equals(context.getContext().getUser()))
        .findFirst()
        .map(user -> user.getUser().getExec())
        .map(
            exec ->
                new ExecPlugin(
                    exec, KubeConfigUtils.getFileWithNamedAuthInfo(context).toPath(), notices))
        .map(plugin -> new Kubeconfig(settings, Optional.of(plugin)));
  }

  private static io.fabric8.kubernetes.api.model.Config parse(File file) {
    try {
      return KubeConfigUtils.parseConfig(file);
    } catch (KubernetesClientException e) {
      // The cause is left out: it quotes the file, which may hold a token.
      throw new VarveException(file + " is no kubeconfig; 'kubectl config view' says why");
    }
  }

  /** The same object for as long as its login holds. */
  synchronized Config current() throws IOException {
    if (current == null || Instant.now().isAfter(expiry)) {
      Config fresh = settings.get();
      if (plugin.isPresent()) {
        expiry = plugin.get().logIn(fresh);
      }
      current = fresh;
    }
    return current;
  }

  /** Takes note that the cluster rejected a login, and returns whether another can be had. */
  @SuppressWarnings("ReferenceEquality") // Another thread may have renewed it already.
  synchronized boolean reject(Config used) {
    if (plugin.isPresent() && used == current) {
      current = null;
    }
    return plugin.isPresent();
  }
}
