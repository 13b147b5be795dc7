import com.google.cloud.tools.jib.api.Containerizer;
import com.google.cloud.tools.jib.api.Credential;
import com.google.cloud.tools.jib.api.ImageReference;
import com.google.cloud.tools.jib.api.Jib;
import com.google.cloud.tools.jib.api.RegistryImage;
import com.google.cloud.tools.jib.api.buildplan.AbsoluteUnixPath;
import com.google.cloud.tools.jib.api.buildplan.FileEntriesLayer;
import com.google.cloud.tools.jib.api.buildplan.FilePermissions;
import com.google.cloud.tools.jib.api.buildplan.ImageFormat;
import com.google.cloud.tools.jib.registry.credentials.DockerConfigCredentialRetriever;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;

/** BASE FOLDER REF: puts an unpacked release into /usr/local of a base, and prints the digest. */
final class VarveImage {
  private VarveImage() {}

  public static void main(String[] arguments) throws Exception {
    Path release = Path.of(arguments[1]);
    FileEntriesLayer varve =
        FileEntriesLayer.builder()
            .addEntryRecursive(
                release,
                AbsoluteUnixPath.get("/usr/local"),
                (file, target) ->
                    FilePermissions.fromOctalString(Files.isExecutable(file) ? "755" : "644"))
            .build();
    Containerizer push =
        Containerizer.to(image(arguments[2]))
            .setAllowInsecureRegistries(arguments[2].matches("(localhost|127\\.0\\.0\\.1):\\d+/.*"))
            .setBaseImageLayersCache(release.resolveSibling("base"))
            .setApplicationLayersCache(release.resolveSibling("layers"));
    // GitLab runs a job's script through the entry point, so there is none.
    var built =
        Jib.from(image(arguments[0]))
            .setFormat(ImageFormat.OCI)
            .addFileEntriesLayer(varve)
            .containerize(push);
    System.out.println(built.getDigest());
  }

  private static RegistryImage image(String name) throws Exception {
    ImageReference reference = ImageReference.parse(name);
    String folder =
        System.getenv().getOrDefault("DOCKER_CONFIG", System.getProperty("user.home") + "/.docker");
    var logins =
        DockerConfigCredentialRetriever.create(
            reference.getRegistry(), Path.of(folder, "config.json"));
    Optional<Credential> login = logins.retrieve(event -> {});
    return RegistryImage.named(reference).addCredentialRetriever(() -> login);
  }
}
