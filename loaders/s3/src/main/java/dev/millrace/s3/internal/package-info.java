/** A read-only file system and a checkpoint store over one client. */
@NullMarked
package dev.millrace.s3.internal;

import org.jspecify.annotations.NullMarked;
