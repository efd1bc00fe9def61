package dev.millrace.gpu.internal.djl;

import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.NDList;
import ai.djl.ndarray.internal.NDArrayEx;
import ai.djl.ndarray.types.Shape;
import ai.djl.nn.Parameter;
import ai.djl.pytorch.engine.PtNDArray;
import ai.djl.pytorch.jni.JniUtils;
import ai.djl.training.optimizer.Adadelta;
import ai.djl.training.optimizer.Adagrad;
import ai.djl.training.optimizer.Adam;
import ai.djl.training.optimizer.AdamW;
import ai.djl.training.optimizer.Nag;
import ai.djl.training.optimizer.Optimizer;
import ai.djl.training.optimizer.RmsProp;
import ai.djl.training.optimizer.Sgd;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;

/**
 * Has an optimizer update a parameter, and does what DJL's PyTorch engine leaves undone: it clips negative gradients too, zeroes them
 * after any optimizer, and has the arithmetic of Nag, Adagrad, RMSProp and Adadelta. Call it with autograd off.
 */
public final class Updates {
    private static final Set<Class<?>> ZERO_THEIR_GRADIENTS = Set.of(Adam.class, AdamW.class, Sgd.class);

    /** The methods of {@link NDArrayEx} that the engine lacks. */
    private static final Map<String, Reflect.Replacement> MISSING = Map.of(
            "nagUpdate", rule(Updates::nag),
            "adagradUpdate", rule(Updates::adagrad),
            "rmspropUpdate", rule(Updates::rmsprop),
            "adadeltaUpdate", rule(Updates::adadelta));

    private final Optimizer optimizer;
    /** In terms of the gradient before the optimizer rescales it. */
    private final float clip;

    public Updates(Optimizer optimizer) {
        this.optimizer = optimizer;
        float limit = Reflect.<Float>value(Reflect.field(Optimizer.class, "clipGrad"), optimizer);
        float scale = Reflect.<Float>value(Reflect.field(Optimizer.class, "rescaleGrad"), optimizer);
        clip = limit < 0 || scale == 0 ? Float.POSITIVE_INFINITY : limit / Math.abs(scale);
    }

    public boolean clips() {
        return Float.isFinite(clip);
    }

    /** {@code norms} are the gradients', which no element exceeds. */
    public void apply(List<Parameter> parameters, List<NDArray> gradients, double[] norms) {
        FusedAdam fused = new FusedAdam(optimizer);
        for (int i = 0; i < parameters.size(); i++) {
            Parameter parameter = parameters.get(i);
            NDArray gradient = norms[i] > clip ? gradients.get(i).clip(-clip, clip) : gradients.get(i);
            if (fused.takes(parameter.getArray(), gradient)) {
                fused.note(parameter.getId(), parameter.getArray(), gradient);
                if (norms[i] > clip) {
                    zeroGradient(parameter);
                }
            } else {
                apply(parameter, gradient);
            }
        }
        fused.step();
    }

    private void apply(Parameter parameter, NDArray clipped) {
        NDArray weight = parameter.getArray();
        if (optimizer instanceof Nag
                || optimizer instanceof Adagrad
                || optimizer instanceof RmsProp
                || optimizer instanceof Adadelta) {
            // DJL's own class still follows the learning rate and keeps the state.
            NDArrayEx arithmetic = Reflect.replacing(NDArrayEx.class, weight.getNDArrayInternal(), MISSING);
            optimizer.update(
                    parameter.getId(),
                    Reflect.replacing(NDArray.class, weight, Map.of("getNDArrayInternal", none -> arithmetic)),
                    optimizer instanceof Adagrad
                            ? Reflect.replacing(NDArray.class, clipped, Map.of("toSparse", format -> clipped))
                            : clipped);
        } else {
            optimizer.update(parameter.getId(), weight, clipped);
        }
        if (!ZERO_THEIR_GRADIENTS.contains(optimizer.getClass())) {
            zeroGradient(parameter);
        }
    }

    public static void zeroGradient(Parameter parameter) {
        JniUtils.zeroGrad((PtNDArray) parameter.getArray());
    }

    /** The arguments of one of the missing methods: the weight, its gradient and its state; the weight again; and then the settings. */
    private record Call(Object[] arguments) {
        NDArray weight() {
            return ((NDList) arguments[0]).get(0).stopGradient();
        }

        NDArray state(int index) {
            return ((NDList) arguments[0]).get(2 + index);
        }

        /** The settings from this one on are the weight decay, the scale and the clip, which has been applied. */
        NDArray gradient(int decay) {
            return ((NDList) arguments[0]).get(1).mul(setting(decay + 1)).addi(weight().mul(setting(decay)));
        }

        NDArray setting(int index) {
            return scalar((Float) arguments[2 + index]);
        }

        /** Moves a running average toward a value, keeping the share that a setting gives. */
        NDArray average(NDArray average, NDArray value, int kept) {
            return average.muli(setting(kept)).addi(value.mul(scalar(1 - (Float) arguments[2 + kept])));
        }

        /** Made on the device, where a Java number would be a copy that waits for it. */
        private NDArray scalar(float value) {
            return ((NDList) arguments[0]).get(0).getManager().full(new Shape(), value);
        }
    }

    private static Reflect.Replacement rule(Consumer<Call> update) {
        return arguments -> {
            update.accept(new Call(arguments));
            return null;
        };
    }

    /** Rate, decay, scale, clip, momentum. */
    private static void nag(Call call) {
        NDArray gradient = call.gradient(1);
        if (((NDList) call.arguments[0]).size() > 2) {
            gradient.addi(call.state(0).muli(call.setting(4)).addi(gradient).mul(call.setting(4)));
        }
        call.weight().subi(gradient.muli(call.setting(0)));
    }

    /** Rate, decay, scale, clip, epsilon. */
    private static void adagrad(Call call) {
        NDArray gradient = call.gradient(1);
        NDArray size = call.state(0).addi(gradient.square()).sqrt().addi(call.setting(4));
        call.weight().subi(gradient.divi(size).muli(call.setting(0)));
    }

    /** Rate, decay, scale, clip, rho, momentum, epsilon, and whether it is centered. Only then does it have momentum. */
    private static void rmsprop(Call call) {
        NDArray gradient = call.gradient(1);
        boolean centered = (Boolean) call.arguments[9];
        NDArray variance = call.average(call.state(0), gradient.square(), 4);
        if (centered) { // Rounding must not make it negative.
            variance = variance.sub(call.average(call.state(1), gradient, 4).square())
                    .clip(0, Float.POSITIVE_INFINITY);
        }
        NDArray step = gradient.divi(variance.sqrt().addi(call.setting(6)));
        call.weight().subi((centered ? call.state(2).muli(call.setting(5)).addi(step) : step).mul(call.setting(0)));
    }

    /** Decay, scale, clip, rho, epsilon. */
    private static void adadelta(Call call) {
        NDArray gradient = call.gradient(0);
        NDArray squares = call.average(call.state(0), gradient.square(), 3);
        NDArray step = gradient.muli(call.state(1)
                .add(call.setting(4))
                .divi(squares.add(call.setting(4)))
                .sqrt());
        call.average(call.state(1), step.square(), 3);
        call.weight().subi(step);
    }
}
