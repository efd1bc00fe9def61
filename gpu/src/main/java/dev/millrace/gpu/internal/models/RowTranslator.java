package dev.millrace.gpu.internal.models;

import ai.djl.ndarray.NDList;
import ai.djl.ndarray.types.DataType;
import ai.djl.translate.Translator;
import ai.djl.translate.TranslatorContext;
import dev.millrace.features.Features;
import dev.millrace.features.Prediction;
import dev.millrace.gpu.internal.device.Copier;
import dev.millrace.gpu.internal.device.HostArray;
import dev.millrace.gpu.internal.djl.Readback;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;

/** Gives DJL's predictor raw rows, through the same code that encoded the training batches. */
public record RowTranslator(Features features) implements Translator<Object, Prediction> {
    @Override
    public NDList batchProcessInput(TranslatorContext context, List<Object> rows) {
        List<HostArray> arrays = features.encodeRequests(rows).entrySet().stream()
                .map(input -> HostArray.of(input.getKey(), input.getValue()))
                .toList();
        return new NDList(Copier.BLOCKING.copy(context.getNDManager(), arrays));
    }

    @Override
    public List<Prediction> batchProcessOutput(TranslatorContext context, NDList outputs) {
        return decode(outputs);
    }

    public List<Prediction> decode(NDList outputs) {
        float[] scores = Readback.read(outputs.head(), DataType.FLOAT32, bytes -> {
            float[] all = new float[bytes.remaining() / Float.BYTES];
            bytes.asFloatBuffer().get(all);
            return all;
        });
        int rows = (int) outputs.head().size(0);
        int width = scores.length / rows;
        return IntStream.range(0, rows)
                .mapToObj(row -> features.decode(Arrays.copyOfRange(scores, row * width, (row + 1) * width)))
                .toList();
    }

    @Override
    public NDList processInput(TranslatorContext context, Object row) {
        return batchProcessInput(context, List.of(row));
    }

    @Override
    public Prediction processOutput(TranslatorContext context, NDList outputs) {
        return batchProcessOutput(context, outputs).get(0);
    }
}
