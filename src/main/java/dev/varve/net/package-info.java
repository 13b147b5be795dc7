/** HTTP as Varve speaks it: mirrors, proxies, private authorities, retries and resumed reads. */
@NullMarked
package dev.varve.net;

import org.jspecify.annotations.NullMarked;
