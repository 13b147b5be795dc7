/** What a project's files say about building it with HIP. They are read, and never run. */
@NullMarked
package dev.varve.tool.init.project;

import org.jspecify.annotations.NullMarked;
