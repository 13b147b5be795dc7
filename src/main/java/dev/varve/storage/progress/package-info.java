/** What a build reports: events, and the log of each step. Nothing here prints. */
@NullMarked
package dev.varve.storage.progress;

import org.jspecify.annotations.NullMarked;
