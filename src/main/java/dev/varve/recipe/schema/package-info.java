/** The keys that recipe files may have, as checks and as a JSON Schema. */
@NullMarked
package dev.varve.recipe.schema;

import org.jspecify.annotations.NullMarked;
