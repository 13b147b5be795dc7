/** What a project's files say about building it with HIP. They are read, and never run. */
@NullMarked
package dev.varve.starter.project;

import org.jspecify.annotations.NullMarked;
