package dev.millrace.kafka.internal.formats;

import dev.millrace.internal.Shown;
import dev.millrace.kafka.Envelope;
import dev.millrace.kafka.internal.registry.Registered;
import dev.millrace.kafka.internal.registry.RegistryClient;
import dev.millrace.streams.RowFunction;
import dev.millrace.streams.SourceException;
import java.util.Map;
import java.util.Optional;
import java.util.SortedMap;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.function.IntFunction;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Finds how to read the values that have a schema's id. */
public final class RegistryFormats {
    private RegistryFormats() {}

    /** Reads each as the latest version of its subject. A still later one that lacks a field is read as it is, or a default would hide that. */
    public static ValueSchema latest(RegistryClient registry, Predicate<String> isTopic, @Nullable Envelope envelope) {
        Unwrapping json = new Unwrapping(envelope);
        return new Framed(id -> registry.schema(id)
                .map(written -> switch (written.type()) {
                    case "AVRO" ->
                        Needs.avro(() -> ofSubject(
                                registry, id, written, isTopic, (own, latest) -> AvroFormat.of(own, latest, envelope)));
                    case "PROTOBUF" ->
                        Needs.protobufText(() -> ofSubject(
                                registry,
                                id,
                                written,
                                isTopic,
                                (own, latest) -> ProtobufFormat.of(own, latest, envelope)));
                    case "JSON" -> json;
                    default ->
                        throw new IllegalArgumentException("it is of the unknown type " + Shown.quoted(written.type()));
                })
                .orElse(null));
    }

    /** Other topics may share a schema, and go their own way from it. A subject that is not a topic's is named after its record. */
    private static ValueSchema ofSubject(
            RegistryClient registry,
            int id,
            Registered written,
            Predicate<String> isTopic,
            BiFunction<Registered, Registered, ValueSchema> resolve) {
        SortedMap<String, Integer> versions = registry.versionsOf(id);
        return Stream.concat(
                        versions.keySet().stream()
                                .filter(subject -> subject.endsWith("-value")
                                        && isTopic.test(subject.replaceFirst("-value$", ""))),
                        versions.keySet().stream().filter(subject -> !subject.matches("(?s).*-(key|value)")))
                .findFirst()
                .flatMap(subject -> registry.latest(subject)
                        .filter(latest -> latest.type().equals(written.type()))
                        .map(latest -> resolve.apply(written.asVersion(versions.getOrDefault(subject, 0)), latest)))
                .orElseGet(() -> resolve.apply(written, written));
    }

    /** Reads Avro as a schema that the user gave, or with none, each as it was written. */
    public static ValueSchema avro(
            IntFunction<Optional<Registered>> schemas, @Nullable String reader, @Nullable Envelope envelope) {
        Function<Registered, ValueSchema> reading = Needs.avro(
                () -> reader == null ? AvroFormat.unresolved(envelope) : AvroFormat.readingAs(reader, envelope));
        return new Framed(id -> schemas.apply(id).map(reading).orElse(null));
    }

    /** Calls the user's own look-up again while it throws. */
    public static IntFunction<Optional<Registered>> asking(
            RowFunction<Integer, @Nullable String> schemaOfId, Retries retries) {
        return id -> {
            try {
                return retries.call(
                                "Looking up the Avro schema with id " + id,
                                () -> Optional.ofNullable(schemaOfId.apply(id)),
                                failure -> true)
                        .map(text -> new Registered("AVRO", text, Map.of(), 0));
            } catch (Exception e) {
                throw e instanceof SourceException known
                        ? known
                        : new SourceException("Looking up the Avro schema with id " + id + " failed: " + e, e);
            }
        };
    }
}
