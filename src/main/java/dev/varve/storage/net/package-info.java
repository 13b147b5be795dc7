/** The HTTP client: mirrors, proxies, private CAs, retries and resumed downloads. */
@NullMarked
package dev.varve.storage.net;

import org.jspecify.annotations.NullMarked;
