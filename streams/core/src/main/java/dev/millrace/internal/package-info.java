/** Shared by Millrace's modules. Not for users: anything here may change in any release. */
@NullMarked
package dev.millrace.internal;

import org.jspecify.annotations.NullMarked;
