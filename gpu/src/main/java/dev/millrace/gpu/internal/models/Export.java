package dev.millrace.gpu.internal.models;

import static java.nio.charset.StandardCharsets.UTF_8;

import ai.djl.Model;
import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.types.DataType;
import ai.djl.ndarray.types.Shape;
import ai.djl.nn.Block;
import ai.djl.nn.ParallelBlock;
import ai.djl.nn.SequentialBlock;
import ai.djl.pytorch.engine.PtSymbolBlock;
import ai.djl.util.Pair;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.millrace.features.Features;
import dev.millrace.gpu.EmbeddingTable;
import dev.millrace.gpu.internal.djl.ArrayCodec;
import dev.millrace.gpu.internal.djl.Weights;
import dev.millrace.internal.Archive;
import dev.millrace.internal.Temporaries;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Writes a model for PyTorch: a TorchScript module as itself, and DJL's blocks as safetensors, a piece at a time. */
public final class Export {
    private static final Map<DataType, String> TYPES = Map.of(
            DataType.FLOAT32,
            "F32",
            DataType.FLOAT64,
            "F64",
            DataType.FLOAT16,
            "F16",
            DataType.INT64,
            "I64",
            DataType.INT32,
            "I32",
            DataType.INT8,
            "I8",
            DataType.UINT8,
            "U8",
            DataType.BOOLEAN,
            "BOOL");

    private final ObjectNode header = new ObjectMapper().createObjectNode();
    private final List<Archive.Writer> tensors = new ArrayList<>();
    private long bytes;

    private Export() {}

    /** Leaves either the old file or the whole new one. */
    public static void write(Path file, Model model, @Nullable Features features) {
        Block block = model.getBlock();
        boolean isModule = block instanceof PtSymbolBlock;
        if (!isModule && Weights.hasModule(block)) {
            throw new IllegalArgumentException(
                    "A model of both DJL blocks and a TorchScript module has no form for PyTorch; put all of it in the module");
        }

        if (file.toString().matches(isModule ? "(?is).*\\.safetensors" : "(?is).*\\.pth?")) {
            throw new IllegalArgumentException("This model is exported as %s, which the name %s would hide"
                    .formatted(isModule ? "TorchScript (.pt)" : "safetensors", file));
        }
        try {
            Temporaries.replace(file, out -> {
                if (block instanceof PtSymbolBlock module) {
                    Weights.writeForInference(module, out);
                } else {
                    new Export().write(block, features, out);
                }
            });
        } catch (IOException e) {
            throw new UncheckedIOException("Cannot write " + file + ": " + e, e);
        }
    }

    private void write(Block block, @Nullable Features features, DataOutputStream out) throws IOException {
        if (features != null) {
            header.putObject("__metadata__").put("features", features.toJson());
        }
        add("", block);
        byte[] json = header.toString().getBytes(UTF_8);
        byte[] padding = " ".repeat(-json.length & 7).getBytes(UTF_8);
        out.writeLong(Long.reverseBytes((long) json.length + padding.length));
        out.write(json);
        out.write(padding);
        for (Archive.Writer tensor : tensors) {
            tensor.write(out);
        }
    }

    /** Names each array by its path, as PyTorch does. Running statistics are parameters in DJL, so they are among them. */
    private void add(String path, Block block) {
        if (block instanceof EmbeddingTable table) {
            addTable(path, table);
            return;
        }
        block.getDirectParameters().forEach(parameter -> {
            NDArray array = parameter.getValue().getArray();
            add(
                    path + parameter.getKey(),
                    array.getDataType(),
                    array.getShape(),
                    out -> ArrayCodec.writeElements(array, out));
        });
        int place = 0;
        for (Pair<String, Block> child : block.getChildren()) {
            // DJL puts a number before each name. In a sequence it has only the class's name to go on.
            String name = block instanceof SequentialBlock || block instanceof ParallelBlock
                    ? Integer.toString(place)
                    : child.getKey().replaceFirst("^%02d".formatted(place + 1), "");
            add(path + name + ".", child.getValue());
            place++;
        }
    }

    private void addTable(String path, EmbeddingTable table) {
        int width = table.options().width();
        add(
                path + "ids",
                DataType.INT64,
                new Shape(table.size()),
                out -> writeRows(table, Long.BYTES, (buffer, key, row) -> buffer.putLong(0, key), out));
        add(
                path + "rows",
                DataType.FLOAT32,
                new Shape(table.size(), width),
                out -> writeRows(
                        table,
                        Float.BYTES * width,
                        (buffer, key, row) -> buffer.asFloatBuffer().put(row),
                        out));
    }

    private interface RowForm {
        void fill(ByteBuffer buffer, long key, float[] row);
    }

    private static void writeRows(EmbeddingTable table, int length, RowForm form, DataOutputStream out) {
        ByteBuffer buffer = ByteBuffer.allocate(length).order(ByteOrder.LITTLE_ENDIAN);
        table.forEach((key, row) -> {
            form.fill(buffer, key, row);
            try {
                out.write(buffer.array());
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        });
    }

    private void add(String name, DataType type, Shape shape, Archive.Writer elements) {
        if (header.has(name)) {
            throw new IllegalArgumentException(
                    "Two of the model's arrays would be named " + name + "; give its blocks different names");
        }
        ObjectNode tensor = header.putObject(name).put("dtype", TYPES.get(type));
        Arrays.stream(shape.getShape()).forEach(tensor.putArray("shape")::add);
        tensor.putArray("data_offsets").add(bytes).add(bytes += shape.size() * type.getNumOfBytes());
        tensors.add(elements);
    }
}
