package dev.millrace.kafka.internal.protobuf;

import com.google.protobuf.AnyProto;
import com.google.protobuf.DescriptorProtos;
import com.google.protobuf.DescriptorProtos.FileDescriptorProto;
import com.google.protobuf.DescriptorProtos.FileDescriptorSet;
import com.google.protobuf.Descriptors.Descriptor;
import com.google.protobuf.Descriptors.DescriptorValidationException;
import com.google.protobuf.Descriptors.FieldDescriptor;
import com.google.protobuf.Descriptors.FileDescriptor;
import com.google.protobuf.DurationProto;
import com.google.protobuf.DynamicMessage;
import com.google.protobuf.EmptyProto;
import com.google.protobuf.FieldMaskProto;
import com.google.protobuf.Internal;
import com.google.protobuf.Message;
import com.google.protobuf.StructProto;
import com.google.protobuf.TimestampProto;
import com.google.protobuf.WrappersProto;
import dev.millrace.internal.Shown;
import dev.millrace.rows.DataException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** Finds the descriptor of a message. */
public final class ProtoFiles {
    /** Any file may import these without bringing them. */
    private static final List<FileDescriptor> BUILT_IN = List.of(
            TimestampProto.getDescriptor(),
            DurationProto.getDescriptor(),
            WrappersProto.getDescriptor(),
            StructProto.getDescriptor(),
            AnyProto.getDescriptor(),
            EmptyProto.getDescriptor(),
            FieldMaskProto.getDescriptor(),
            DescriptorProtos.getDescriptor());

    private ProtoFiles() {}

    public static Descriptor typeOf(Class<?> generated) {
        if (!Message.class.isAssignableFrom(generated) || generated == DynamicMessage.class) {
            throw new IllegalArgumentException(
                    generated.getName() + " is no message class that protoc generated for the full runtime");
        }
        return Internal.getDefaultInstance(generated.asSubclass(Message.class)).getDescriptorForType();
    }

    /** Takes a message's full name, or its last part if only one has that. */
    public static Descriptor typeIn(Path descriptorSet, String message) {
        List<FileDescriptorProto> files;
        try (InputStream in = Files.newInputStream(descriptorSet)) {
            files = FileDescriptorSet.parseFrom(in).getFileList();
        } catch (IOException e) {
            throw new IllegalArgumentException(
                    "Cannot read " + descriptorSet
                            + " as a descriptor set, which protoc --include_imports --descriptor_set_out writes: " + e,
                    e);
        }
        List<Descriptor> all = link(files).stream()
                .flatMap(ProtoFiles::typesIn)
                .filter(type -> !type.getOptions().getMapEntry())
                .toList();
        List<Descriptor> exact =
                all.stream().filter(type -> type.getFullName().equals(message)).toList();
        List<Descriptor> named = exact.isEmpty()
                ? all.stream().filter(type -> type.getName().equals(message)).toList()
                : exact;
        if (named.size() != 1) {
            throw new IllegalArgumentException("%s has %s message %s; name one of %s"
                    .formatted(
                            descriptorSet,
                            named.isEmpty() ? "no" : "more than one",
                            Shown.quoted(message),
                            Shown.names(
                                    all.stream().map(Descriptor::getFullName).toList())));
        }
        return named.get(0);
    }

    /** Takes files that each come after those that they import. An import that is not there only matters if a field needs it. */
    static List<FileDescriptor> link(List<FileDescriptorProto> files) {
        Map<String, FileDescriptor> known = new HashMap<>();
        BUILT_IN.forEach(file -> known.put(file.getName(), file));
        List<FileDescriptor> linked = new ArrayList<>();
        for (FileDescriptorProto file : files) {
            try {
                linked.add(FileDescriptor.buildFrom(
                        file,
                        file.getDependencyList().stream()
                                .map(known::get)
                                .filter(Objects::nonNull)
                                .toArray(FileDescriptor[]::new),
                        true));
            } catch (DescriptorValidationException e) {
                throw new IllegalArgumentException("This is not a Protobuf schema: " + e.getMessage(), e);
            }
            known.put(file.getName(), linked.get(linked.size() - 1));
        }
        linked.stream()
                .flatMap(ProtoFiles::typesIn)
                .flatMap(type -> type.getFields().stream())
                .filter(field -> field.getType() == FieldDescriptor.Type.MESSAGE
                        && field.getMessageType().getFile().getName().endsWith(".placeholder.proto"))
                .findFirst()
                .ifPresent(field -> {
                    throw new IllegalArgumentException("The type of " + field.getFullName()
                            + " is in a file that the schema does not bring; include its imports");
                });
        return linked;
    }

    public static Stream<Descriptor> typesIn(FileDescriptor file) {
        return file.getMessageTypes().stream().flatMap(ProtoFiles::withNested);
    }

    private static Stream<Descriptor> withNested(Descriptor type) {
        return Stream.concat(Stream.of(type), type.getNestedTypes().stream().flatMap(ProtoFiles::withNested));
    }

    /** Follows the indices of a registry's header, which count the messages that are written in the file. */
    public static Optional<Descriptor> find(FileDescriptor file, List<Integer> path) {
        Descriptor type = null;
        for (int index : path) {
            List<Descriptor> choices = type == null
                    ? file.getMessageTypes()
                    : type.getNestedTypes().stream()
                            .filter(nested -> !nested.getOptions().getMapEntry())
                            .toList();
            if (index < 0 || index >= choices.size()) {
                return Optional.empty();
            }
            type = choices.get(index);
        }
        return Optional.ofNullable(type);
    }

    /** Like {@link #find}, where a value that names no message is a bad one. */
    public static Descriptor typeAt(FileDescriptor file, List<Integer> path) {
        return find(file, path)
                .orElseThrow(() ->
                        new DataException("the value names the message " + path + ", which its schema does not have"));
    }

    /** Whether a later version still has the number of each field, at any depth. */
    public static boolean hasEveryFieldOf(Descriptor earlier, Descriptor later, Set<Descriptor> seen) {
        return !seen.add(earlier)
                || earlier.getFields().stream().allMatch(field -> {
                    FieldDescriptor kept = later.findFieldByNumber(field.getNumber());
                    return kept != null
                            && (field.getType() != FieldDescriptor.Type.MESSAGE
                                    || (kept.getType() == field.getType()
                                            && hasEveryFieldOf(field.getMessageType(), kept.getMessageType(), seen)));
                });
    }
}
