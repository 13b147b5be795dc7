/** What {@code init} knows of other software, read from its data files. */
@NullMarked
package dev.varve.tool.init.knowledge;

import org.jspecify.annotations.NullMarked;
