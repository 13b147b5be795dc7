package dev.varve.testing;

import com.google.common.util.concurrent.Uninterruptibles;
import com.sun.net.httpserver.Headers;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import com.sun.net.httpserver.HttpsConfigurator;
import com.sun.net.httpserver.HttpsParameters;
import com.sun.net.httpserver.HttpsServer;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.time.Duration;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLParameters;

/** An HTTP server on loopback that keeps count, and misbehaves when told to. */
public final class FaultyServer implements AutoCloseable {
  static {
    // Otherwise Nagle's algorithm holds up every reply by 40 ms.
    System.setProperty("sun.net.httpserver.nodelay", "true");
  }

  /** A request, read to its end. */
  public record Request(String method, URI uri, Headers headers, byte[] body) {
    public String header(String name) {
      return Objects.requireNonNullElse(headers.getFirst(name), "");
    }

    /** The method, a space, and the decoded path and query: what patterns are searched in. */
    public String line() {
      return method + " " + uri.getPath() + (uri.getQuery() == null ? "" : "?" + uri.getQuery());
    }
  }

  /** A reply of which {@code sent} bytes go out; if that is not all, it breaks off or stalls. */
  public record Response(
      int status, Map<String, String> headers, byte[] body, int sent, boolean stalls) {
    /** No reply: the connection is closed. */
    public static final Response LOST = of(0);

    /** No reply: the connection stays open. */
    public static final Response LATE = LOST.stalled();

    public static Response of(int status) {
      return of(status, new byte[0]);
    }

    public static Response of(int status, byte[] body) {
      return new Response(status, Map.of(), body, body.length, false);
    }

    /** A file, or the part of it that the request's Range asks for. */
    public static Response file(Request request, byte[] bytes) {
      if (request.header("Range").isEmpty()) {
        return of(200, bytes);
      }
      int from = Integer.parseInt(request.header("Range").replaceAll("\\D", ""));
      return of(206, Arrays.copyOfRange(bytes, from, bytes.length))
          .with("Content-Range", "bytes %d-%d/%d".formatted(from, bytes.length - 1, bytes.length));
    }

    public Response with(String header, String value) {
      Map<String, String> more = new HashMap<>(headers);
      more.put(header, value);
      return new Response(status, more, body, sent, stalls);
    }

    public Response cutAt(int percent) {
      return new Response(
          status, headers, body, (int) ((long) body.length * percent / 100), stalls);
    }

    public Response stalled() {
      return new Response(status, headers, body, sent, true);
    }
  }

  /** Stands in for the server's handling of a request, which it may still call for. */
  @FunctionalInterface
  public interface Fault {
    Response answer(Request request, Supplier<Response> normal);
  }

  private record Rule(Pattern line, AtomicInteger left, Fault fault) {}

  private final Optional<SSLContext> tls;
  private volatile HttpServer server;
  private volatile boolean wantsCertificate;
  private final Function<Request, Response> handler;
  private final ExecutorService threads = Executors.newCachedThreadPool();
  private final CountDownLatch closed = new CountDownLatch(1);
  private final List<Rule> rules = new CopyOnWriteArrayList<>();
  private final List<Request> requests = new CopyOnWriteArrayList<>();
  private final LongAdder received = new LongAdder();
  private final LongAdder sent = new LongAdder();

  public FaultyServer(Function<Request, Response> handler) throws IOException {
    this(handler, Optional.empty());
  }

  public FaultyServer(Function<Request, Response> handler, Optional<SSLContext> tls)
      throws IOException {
    this.handler = handler;
    this.tls = tls;
    server = listen(new InetSocketAddress(InetAddress.getByName("127.0.0.1"), 0));
  }

  private HttpServer listen(InetSocketAddress address) throws IOException {
    HttpServer started;
    if (tls.isPresent()) {
      HttpsServer secure = HttpsServer.create(address, 0);
      secure.setHttpsConfigurator(
          new HttpsConfigurator(tls.get()) {
            @Override
            public void configure(HttpsParameters connection) {
              SSLParameters parameters = getSSLContext().getDefaultSSLParameters();
              parameters.setNeedClientAuth(wantsCertificate);
              connection.setSSLParameters(parameters);
            }
          });
      started = secure;
    } else {
      started = HttpServer.create(address, 0);
    }
    started.createContext("/", this::serve);
    started.setExecutor(threads);
    started.start();
    return started;
  }

  /** A fault that drops every connection, and refuses new ones for a while. */
  public Fault restart(Duration downtime) {
    return (request, normal) -> {
      InetSocketAddress address = server.getAddress();
      server.stop(0);
      try {
        if (!Uninterruptibles.awaitUninterruptibly(closed, downtime)) {
          server = listen(address);
        }
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
      return Response.LOST;
    };
  }

  /** Refuses TLS connections from now on, unless the client has a trusted certificate. */
  public void requireClientCertificate() {
    wantsCertificate = true;
  }

  public int port() {
    return server.getAddress().getPort();
  }

  /** {@code 127.0.0.1:PORT}. */
  public String address() {
    return "127.0.0.1:" + port();
  }

  public String url(String path) {
    return (server instanceof HttpsServer ? "https://" : "http://") + address() + path;
  }

  /** Hands the next {@code times} requests whose line holds {@code pattern} to {@code fault}. */
  public void on(String pattern, int times, Fault fault) {
    rules.add(new Rule(Pattern.compile(pattern), new AtomicInteger(times), fault));
  }

  /** Answers every request whose line holds {@code pattern} with {@code response}. */
  public void always(String pattern, Response response) {
    on(pattern, Integer.MAX_VALUE, (request, normal) -> response);
  }

  /** The requests so far whose line holds {@code pattern}. */
  public List<Request> requests(String pattern) {
    Predicate<String> wanted = Pattern.compile(pattern).asPredicate();
    return requests.stream().filter(request -> wanted.test(request.line())).toList();
  }

  public long bytesReceived() {
    return received.sum();
  }

  public long bytesSent() {
    return sent.sum();
  }

  /** The bytes of all bodies, in both directions. */
  public long bytesMoved() {
    return bytesReceived() + bytesSent();
  }

  /** Forgets the faults, the requests and the counts. */
  public void reset() {
    rules.clear();
    requests.clear();
    received.reset();
    sent.reset();
  }

  private void serve(HttpExchange exchange) throws IOException {
    Request request =
        new Request(
            exchange.getRequestMethod(),
            exchange.getRequestURI(),
            exchange.getRequestHeaders(),
            exchange.getRequestBody().readAllBytes());
    requests.add(request);
    received.add(request.body.length);
    Response response = answer(request);
    if (response.status != 0) {
      response.headers.forEach(exchange.getResponseHeaders()::set);
      boolean bodiless = request.method.equals("HEAD") || response.body.length == 0;
      exchange.sendResponseHeaders(response.status, bodiless ? -1 : response.body.length);
      if (!bodiless) {
        sent.add(response.sent);
        exchange.getResponseBody().write(response.body, 0, response.sent);
        exchange.getResponseBody().flush();
      }
      if (bodiless || response.sent == response.body.length) {
        exchange.close();
        return;
      }
    }
    if (response.stalls) {
      Uninterruptibles.awaitUninterruptibly(closed);
    }
    throw new IOException("the server drops the connection of a handler that throws");
  }

  private Response answer(Request request) {
    for (Rule rule : rules) {
      if (rule.line.matcher(request.line()).find() && rule.left.getAndDecrement() > 0) {
        return rule.fault.answer(request, () -> handler.apply(request));
      }
    }
    return handler.apply(request);
  }

  @Override
  public void close() {
    closed.countDown();
    server.stop(0);
    threads.shutdownNow();
  }
}
