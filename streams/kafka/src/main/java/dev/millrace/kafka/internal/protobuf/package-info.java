/** Protobuf messages as maps and columns, and their descriptors. It needs {@code com.google.protobuf:protobuf-java}. */
@NullMarked
package dev.millrace.kafka.internal.protobuf;

import org.jspecify.annotations.NullMarked;
