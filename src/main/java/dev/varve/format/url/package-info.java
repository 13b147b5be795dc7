/** URLs, and the credentials in them, which must stay out of all that is stored or shown. */
@NullMarked
package dev.varve.format.url;

import org.jspecify.annotations.NullMarked;
