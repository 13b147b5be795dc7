package dev.varve.builder.fleet;

import dev.varve.format.compress.Codec;
import dev.varve.format.tar.Entries;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.SecureRandom;
import javax.crypto.Cipher;
import javax.crypto.CipherInputStream;
import javax.crypto.CipherOutputStream;
import javax.crypto.spec.IvParameterSpec;
import javax.crypto.spec.SecretKeySpec;
import org.apache.commons.io.output.CloseShieldOutputStream;

/**
 * A build's local files on their way to its workers. They lie in a repository that others may pull
 * from, so they are encrypted with a key that only the Jobs' Secrets hold. A node pulls their image
 * by its digest, so nobody can alter them either.
 */
public final class SealedFiles {
  /** Where they lie in the workers' image. */
  static final String PATH = "/varve-worker/files";

  private static final int KEY_BYTES = 32;
  private static final SecureRandom RANDOM = new SecureRandom();

  private SealedFiles() {}

  static byte[] newKey() {
    byte[] key = new byte[KEY_BYTES];
    RANDOM.nextBytes(key);
    return key;
  }

  static void seal(Entries files, byte[] key, Path sealed) throws IOException {
    try (OutputStream file = new CipherOutputStream(Files.newOutputStream(sealed), cipher(key));
        OutputStream out = Codec.GZIP.compress(CloseShieldOutputStream.wrap(file))) {
      files.writeTar(out);
    }
  }

  /** KEY_FILE SEALED_FILE: prints the tar. */
  public static void main(String[] arguments) throws IOException {
    open(
        Files.readAllBytes(Path.of(arguments[0])),
        Path.of(arguments[1]),
        new FileOutputStream(FileDescriptor.out));
  }

  static void open(byte[] key, Path sealed, OutputStream tar) throws IOException {
    try (InputStream in =
        Codec.decompress(new CipherInputStream(Files.newInputStream(sealed), cipher(key)))) {
      in.transferTo(tar);
    }
  }

  /**
   * A key serves one stream, so its counter can start at zero. The same cipher encrypts and
   * decrypts.
   */
  private static Cipher cipher(byte[] key) {
    try {
      Cipher cipher = Cipher.getInstance("AES/CTR/NoPadding");
      cipher.init(
          Cipher.ENCRYPT_MODE,
          new SecretKeySpec(key, "AES"),
          new IvParameterSpec(new byte[cipher.getBlockSize()]));
      return cipher;
    } catch (GeneralSecurityException e) {
      throw new IllegalStateException(e);
    }
  }
}
