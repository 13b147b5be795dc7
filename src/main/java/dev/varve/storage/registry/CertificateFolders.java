package dev.varve.storage.registry;

import com.google.common.io.MoreFiles;
import dev.varve.DockerConfig;
import dev.varve.storage.net.ClientCertificate;
import dev.varve.storage.net.Network;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * Docker's and Podman's {@code certs.d}, whose folder {@code HOST[:PORT]} holds the authorities
 * ({@code *.crt}) and the client's certificate ({@code *.cert}, {@code *.key}) for one registry.
 */
record CertificateFolders(Map<String, String> environment) {
  /** The network as this registry and its token service are to be reached. */
  Network addTo(Network network, String registry) {
    List<Path> files =
        roots().flatMap(root -> files(root.resolve("certs.d").resolve(registry))).toList();
    List<Path> authorities = endingIn(".crt", files).toList();
    Function<Path, ClientCertificate> withKey =
        file -> new ClientCertificate(file, Path.of(file.toString().replaceFirst("cert$", "key")));
    Optional<ClientCertificate> client = endingIn(".cert", files).findFirst().map(withKey);
    return authorities.isEmpty() && client.isEmpty() ? network : network.with(authorities, client);
  }

  private Stream<Path> roots() {
    Stream<Path> own = DockerConfig.userFolder(environment).stream();
    return Stream.concat(
        Stream.of(DockerConfig.folder(environment)),
        Stream.concat(own, Stream.of(Path.of("/etc")))
            .flatMap(folder -> Stream.of(folder.resolve("docker"), folder.resolve("containers"))));
  }

  private static Stream<Path> endingIn(String extension, List<Path> files) {
    return files.stream().filter(file -> file.toString().endsWith(extension));
  }

  /** Those that this user may read: Docker's are often for its daemon alone. */
  private static Stream<Path> files(Path folder) {
    try {
      return MoreFiles.listFiles(folder).stream()
          .filter(Files::isReadable)
          .filter(file -> !isForbidden(Path.of(file.toString().replaceFirst("\\.cert$", ".key"))))
          .sorted();
    } catch (IOException absentOrForbidden) {
      return Stream.empty();
    }
  }

  private static boolean isForbidden(Path file) {
    return Files.exists(file) && !Files.isReadable(file);
  }
}
