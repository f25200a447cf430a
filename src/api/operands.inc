// Which parameters of a library's function are memory on the device, and how much of it.
//
// A row is CUGUARD_OPERANDS(hook, descriptors, rule). The hook is what rows of functions.inc name.
// `descriptors` says what becomes of the function's plain descriptors: all are `read`, and so must
// have been set; `some` may go unread; or it `sets` them. A rule has a word for each operand, made
// of the names of parameters:
//
//   x=xDesc        as large as that descriptor says
//   work#size      that many bytes
//   x[n]           n elements
//   x[n,inc]       n elements, each inc after the last
//   A[m,n,ld]      m rows and n columns, each column ld after the last
//   AP/n           a packed triangle of n rows
//   x              of a size that is not known
//
// An extent may be 1, or `flag?a:b`. A word may end in `?` if the pointer may be null, and then in
// `*alpha` if it goes unread when that scalar is zero. It may start with any of these:
//
//   ~   not all of the hook's functions have it
//   >   it is written; any other is only read
//   ^   only a part of it is used, such as a triangle
//   @   it may be the host's, and must only not have been freed
//
// What may be null, or is given in bytes, may also go untouched. The host waits for a call that has
// the word `waits`, that has no rule, or whose `result` is not on the device.
//
// An element has the size of what the parameter points at; or for void*, the one that `Atype`,
// `xType` or `elemSize` gives. With `strideA` there are `batchCount` of A. Any other pointer among
// the parameters is as with `@`, and is in no race.

// clang-format off
CUGUARD_OPERANDS(pointers, some, "")

// cuBLAS.
CUGUARD_OPERANDS(blas_vector, some, "x[n,incx]")
CUGUARD_OPERANDS(blas_two_vectors, some, "x[n,incx] y[n,incy]")
CUGUARD_OPERANDS(blas_scal, some, ">x[n,incx]")
CUGUARD_OPERANDS(blas_copy, some, "x[n,incx] >y[n,incy]")
CUGUARD_OPERANDS(blas_swap, some, ">x[n,incx] >y[n,incy]")
CUGUARD_OPERANDS(blas_axpy, some, "x[n,incx]*alpha >y[n,incy]")
CUGUARD_OPERANDS(blas_gemv, some, "A[m,n,lda]*alpha x[trans?m:n,incx]*alpha >y[trans?n:m,incy]")
CUGUARD_OPERANDS(blas_gemv_batched, some, "Aarray[batchCount]? xarray[batchCount]? yarray[batchCount]?")
// Of a band's last column, only the first element is sure to be used.
CUGUARD_OPERANDS(blas_gbmv, some, "^A[1,n,lda]*alpha x[trans?m:n,incx]*alpha >y[trans?n:m,incy]")
CUGUARD_OPERANDS(blas_symv, some, "^A[n,n,lda]*alpha x[n,incx]*alpha >y[n,incy]")
CUGUARD_OPERANDS(blas_sbmv, some, "^A[1,n,lda]*alpha x[n,incx]*alpha >y[n,incy]")
CUGUARD_OPERANDS(blas_spmv, some, "AP/n*alpha x[n,incx]*alpha >y[n,incy]")
CUGUARD_OPERANDS(blas_trmv, some, "^A[n,n,lda] >x[n,incx]")
CUGUARD_OPERANDS(blas_tbmv, some, "^A[1,n,lda] >x[n,incx]")
CUGUARD_OPERANDS(blas_tpmv, some, "^AP/n >x[n,incx]")
CUGUARD_OPERANDS(blas_ger, some, "x[m,incx]*alpha y[n,incy]*alpha >A[m,n,lda]")
CUGUARD_OPERANDS(blas_syr, some, "x[n,incx]*alpha >^A[n,n,lda]")
CUGUARD_OPERANDS(blas_syr2, some, "x[n,incx]*alpha y[n,incy]*alpha >^A[n,n,lda]")
CUGUARD_OPERANDS(blas_spr, some, "x[n,incx]*alpha >AP/n")
CUGUARD_OPERANDS(blas_spr2, some, "x[n,incx]*alpha y[n,incy]*alpha >AP/n")
CUGUARD_OPERANDS(blas_gemm, some, "A[transa?k:m,transa?m:k,lda]*alpha B[transb?n:k,transb?k:n,ldb]*alpha >C[m,n,ldc]")
CUGUARD_OPERANDS(blas_gemm_batched, some, "Aarray[batchCount]? Barray[batchCount]? Carray[batchCount]?")
CUGUARD_OPERANDS(blas_gemm_grouped, some, "Aarray? Barray? Carray?")
CUGUARD_OPERANDS(blas_syrk, some, "A[trans?k:n,trans?n:k,lda]*alpha >^C[n,n,ldc]")
CUGUARD_OPERANDS(blas_syr2k, some, "A[trans?k:n,trans?n:k,lda]*alpha B[trans?k:n,trans?n:k,ldb]*alpha >^C[n,n,ldc]")
CUGUARD_OPERANDS(blas_symm, some, "^A[side?n:m,side?n:m,lda]*alpha B[m,n,ldb]*alpha >C[m,n,ldc]")
CUGUARD_OPERANDS(blas_trsm, some, "^A[side?n:m,side?n:m,lda]*alpha >B[m,n,ldb]")
CUGUARD_OPERANDS(blas_trsm_batched, some, "A[batchCount]? B[batchCount]?")
CUGUARD_OPERANDS(blas_geam, some, "A[transa?n:m,transa?m:n,lda]*alpha B[transb?n:m,transb?m:n,ldb]*beta >C[m,n,ldc]")
CUGUARD_OPERANDS(blas_dgmm, some, "A[m,n,lda] x[mode?n:m,incx] >C[m,n,ldc]")
CUGUARD_OPERANDS(blas_packing, some, "^A[n,n,lda] AP/n")
CUGUARD_OPERANDS(blas_set_vector, some, ">devicePtr[n,incy]")
CUGUARD_OPERANDS(blas_get_vector, some, "x[n,incx]")
CUGUARD_OPERANDS(blas_get_vector_async, some, "devicePtr[n,incx] waits")
CUGUARD_OPERANDS(blas_set_matrix, some, ">B[rows,cols,ldb]")
CUGUARD_OPERANDS(blas_get_matrix, some, "A[rows,cols,lda] waits")
CUGUARD_OPERANDS(blas_workspace, some, "workspace#workspaceSizeInBytes?")
CUGUARD_OPERANDS(lt_matmul, some, "A=Adesc*alpha B=Bdesc*alpha C=Cdesc?*beta >D=Ddesc >workspace#workspaceSizeInBytes?")
CUGUARD_OPERANDS(lt_transform, some, "A=Adesc?*alpha B=Bdesc?*beta >C=Cdesc")

// cuFFT and cuRAND. A plan's callbacks may not use its pointers, and a generator may be the host's.
CUGUARD_OPERANDS(fft, some, "@idata @>odata")
CUGUARD_OPERANDS(fft_of_any_type, some, "@input @>output")
CUGUARD_OPERANDS(random_numbers, some, "@>outputPtr[num]")
CUGUARD_OPERANDS(random_distribution, some, "@>outputPtr[n]")

// cuDNN's convolutions.
CUGUARD_OPERANDS(convolution_forward, read, "x=xDesc w=wDesc >workSpace#workSpaceSizeInBytes >y=yDesc")
CUGUARD_OPERANDS(convolution_bias_activation_forward, read, "x=xDesc w=wDesc >workSpace#workSpaceSizeInBytes z=zDesc? bias=biasDesc >y=yDesc")
CUGUARD_OPERANDS(convolution_backward_data, read, "w=wDesc dy=dyDesc >workSpace#workSpaceSizeInBytes >dx=dxDesc")
CUGUARD_OPERANDS(convolution_backward_filter, read, "x=xDesc dy=dyDesc >workSpace#workSpaceSizeInBytes >dw=dwDesc")
CUGUARD_OPERANDS(convolution_backward_bias, read, "dy=dyDesc >db=dbDesc")
CUGUARD_OPERANDS(find_convolution_forward_algorithm_ex, read, "x=xDesc w=wDesc >y=yDesc >workSpace#workSpaceSizeInBytes? waits")
CUGUARD_OPERANDS(find_convolution_backward_data_algorithm_ex, read, "w=wDesc dy=dyDesc >dx=dxDesc >workSpace#workSpaceSizeInBytes? waits")
CUGUARD_OPERANDS(find_convolution_backward_filter_algorithm_ex, read, "x=xDesc y=dyDesc >dw=dwDesc >workSpace#workSpaceSizeInBytes? waits")
CUGUARD_OPERANDS(im2col, read, "x=xDesc >colBuffer")
CUGUARD_OPERANDS(reorder_filter_and_bias, read, "filterData=filterDesc? >reorderedFilterData=filterDesc?")

// Its other layers.
CUGUARD_OPERANDS(activation_forward, read, "x=xDesc >y=yDesc")
CUGUARD_OPERANDS(activation_backward, read, "y=yDesc? dy=dyDesc x=xDesc? >dx=dxDesc")
CUGUARD_OPERANDS(pooling_forward, read, "x=xDesc >y=yDesc")
CUGUARD_OPERANDS(pooling_backward, read, "y=yDesc? dy=dyDesc x=xDesc? >dx=dxDesc")
CUGUARD_OPERANDS(softmax_forward, read, "x=xDesc >y=yDesc")
CUGUARD_OPERANDS(softmax_backward, read, "y=yDesc dy=dyDesc >dx=dxDesc")
CUGUARD_OPERANDS(lrn_cross_channel_forward, read, "x=xDesc >y=yDesc")
CUGUARD_OPERANDS(lrn_cross_channel_backward, read, "y=yDesc dy=dyDesc x=xDesc >dx=dxDesc")
CUGUARD_OPERANDS(divisive_normalization_forward, read, "x=xDesc means=xDesc? temp temp2 >y=yDesc")
CUGUARD_OPERANDS(divisive_normalization_backward, read, "x=xDesc means=xDesc? dy=xDesc temp temp2 >dx=dXdMeansDesc >dMeans=dXdMeansDesc?")
CUGUARD_OPERANDS(dropout_states, sets, "states#stateSizeInBytes?")
CUGUARD_OPERANDS(dropout_forward, read, "x=xdesc >y=ydesc reserveSpace#reserveSpaceSizeInBytes")
CUGUARD_OPERANDS(dropout_backward, read, "dy=dydesc >dx=dxdesc reserveSpace#reserveSpaceSizeInBytes")
CUGUARD_OPERANDS(spatial_grid_forward, read, "theta >grid")
CUGUARD_OPERANDS(spatial_grid_backward, read, "dgrid >dtheta")
CUGUARD_OPERANDS(spatial_sampler_forward, read, "x=xDesc grid >y=yDesc")
CUGUARD_OPERANDS(spatial_sampler_backward, read, "x=xDesc >dx=dxDesc dy=dyDesc grid >dgrid")
CUGUARD_OPERANDS(ctc_loss, read, "probs=probsDesc >costs >gradients=gradientsDesc? >workspace#workSpaceSizeInBytes")

// Whole tensors.
CUGUARD_OPERANDS(add_tensor, read, "A=aDesc >C=cDesc")
CUGUARD_OPERANDS(op_tensor, read, "A=aDesc B=bDesc? >C=cDesc")
CUGUARD_OPERANDS(reduce_tensor, read, ">indices#indicesSizeInBytes? >workspace#workspaceSizeInBytes A=aDesc >C=cDesc")
CUGUARD_OPERANDS(transform_tensor, read, "x=xDesc >y=yDesc")
CUGUARD_OPERANDS(transform_tensor_ex, read, "srcData=srcDesc >destData=destDesc")
CUGUARD_OPERANDS(set_tensor, read, ">y=yDesc")
CUGUARD_OPERANDS(scale_tensor, read, ">y=yDesc")

// Normalization reads its activation descriptor only in some modes.
CUGUARD_OPERANDS(batch_normalization_forward_inference, some,
    "x=xDesc >y=yDesc bnScale=bnScaleBiasMeanVarDesc bnBias=bnScaleBiasMeanVarDesc "
    "estimatedMean=bnScaleBiasMeanVarDesc estimatedVariance=bnScaleBiasMeanVarDesc")
CUGUARD_OPERANDS(batch_normalization_forward_training, some,
    "~x=xDesc ~xData=xDesc ~zData=zDesc? ~>y=yDesc ~>yData=yDesc bnScale=bnScaleBiasMeanVarDesc bnBias=bnScaleBiasMeanVarDesc "
    ">resultRunningMean=bnScaleBiasMeanVarDesc? >resultRunningVariance=bnScaleBiasMeanVarDesc? "
    ">resultSaveMean=bnScaleBiasMeanVarDesc? >resultSaveInvVariance=bnScaleBiasMeanVarDesc? "
    "~>workspace#workSpaceSizeInBytes ~reserveSpace#reserveSpaceSizeInBytes")
CUGUARD_OPERANDS(batch_normalization_backward, some,
    "x=xDesc dy=dyDesc >dx=dxDesc bnScale=dBnScaleBiasDesc >dBnScaleResult=dBnScaleBiasDesc "
    ">dBnBiasResult=dBnScaleBiasDesc savedMean=dBnScaleBiasDesc? savedInvVariance=dBnScaleBiasDesc?")
CUGUARD_OPERANDS(batch_normalization_backward_ex, some,
    "xData=xDesc yData=yDesc? dyData=dyDesc >dzData=dzDesc? >dxData=dxDesc bnScaleData=dBnScaleBiasDesc "
    "bnBiasData=dBnScaleBiasDesc? >dBnScaleData=dBnScaleBiasDesc >dBnBiasData=dBnScaleBiasDesc "
    "savedMean=dBnScaleBiasDesc? savedInvVariance=dBnScaleBiasDesc? "
    ">workSpace#workSpaceSizeInBytes reserveSpace#reserveSpaceSizeInBytes")
CUGUARD_OPERANDS(normalization_forward_inference, some,
    "x=xDesc normScale=normScaleBiasDesc normBias=normScaleBiasDesc estimatedMean=normMeanVarDesc "
    "estimatedVariance=normMeanVarDesc z=zDesc? >y=yDesc")
CUGUARD_OPERANDS(normalization_forward_training, some,
    "xData=xDesc normScale=normScaleBiasDesc normBias=normScaleBiasDesc >resultRunningMean=normMeanVarDesc? "
    ">resultRunningVariance=normMeanVarDesc? >resultSaveMean=normMeanVarDesc? >resultSaveInvVariance=normMeanVarDesc? "
    "zData=zDesc? >yData=yDesc >workspace#workSpaceSizeInBytes reserveSpace#reserveSpaceSizeInBytes")
CUGUARD_OPERANDS(normalization_backward, some,
    "xData=xDesc yData=yDesc? dyData=dyDesc >dzData=dzDesc? >dxData=dxDesc normScaleData=dNormScaleBiasDesc "
    "normBiasData=dNormScaleBiasDesc? >dNormScaleData=dNormScaleBiasDesc >dNormBiasData=dNormScaleBiasDesc "
    "savedMean=normMeanVarDesc? savedInvVariance=normMeanVarDesc? "
    ">workSpace#workSpaceSizeInBytes reserveSpace#reserveSpaceSizeInBytes")

// RNNs. Those of cuDNN 8 may describe x and y by an array of descriptors.
CUGUARD_OPERANDS(rnn_forward, read,
    "x=xDesc >y=yDesc hx=hDesc? >hy=hDesc? cx=cDesc? >cy=cDesc? weightSpace#weightSpaceSize "
    ">workSpace#workSpaceSize reserveSpace#reserveSpaceSize?")
CUGUARD_OPERANDS(rnn_backward_data, read,
    "y=yDesc? dy=yDesc >dx=xDesc hx=hDesc? dhy=hDesc? >dhx=hDesc? cx=cDesc? dcy=cDesc? >dcx=cDesc? "
    "weightSpace#weightSpaceSize >workSpace#workSpaceSize reserveSpace#reserveSpaceSize")
CUGUARD_OPERANDS(rnn_backward_weights, read,
    "x=xDesc hx=hDesc? y=yDesc >dweightSpace#weightSpaceSize >workSpace#workSpaceSize reserveSpace#reserveSpaceSize")
CUGUARD_OPERANDS(old_rnn_forward, some,
    "x >y hx=hxDesc? cx=cxDesc? w=wDesc >hy=hyDesc? >cy=cyDesc? ~>workSpace#workSpaceSizeInBytes "
    "~>workspace#workSpaceSizeInBytes? ~reserveSpace#reserveSpaceSizeInBytes")
CUGUARD_OPERANDS(old_rnn_backward_data, some,
    "y dy >dx dhy=dhyDesc? dcy=dcyDesc? w=wDesc hx=hxDesc? cx=cxDesc? >dhx=dhxDesc? >dcx=dcxDesc? "
    "~>workSpace#workSpaceSizeInBytes ~>workspace#workSpaceSizeInBytes? reserveSpace#reserveSpaceSizeInBytes")
CUGUARD_OPERANDS(old_rnn_backward_weights, some,
    "x y hx=hxDesc? >dw=dwDesc ~>workSpace#workSpaceSizeInBytes ~>workspace#workSpaceSizeInBytes? "
    "reserveSpace#reserveSpaceSizeInBytes")

// Attention.
CUGUARD_OPERANDS(attention_forward, read,
    "devSeqLengthsQO devSeqLengthsKV ^queries=qDesc ^residuals=qDesc? ^keys=kDesc ^values=vDesc >^out=oDesc "
    "weights#weightSizeInBytes >workSpace#workSpaceSizeInBytes reserveSpace#reserveSpaceSizeInBytes?")
CUGUARD_OPERANDS(attention_backward_data, read,
    "devSeqLengthsDQDO devSeqLengthsDKDV ^dout=doDesc >^dqueries=dqDesc ^queries=dqDesc >^dkeys=dkDesc ^keys=dkDesc "
    ">^dvalues=dvDesc ^values=dvDesc weights#weightSizeInBytes >workSpace#workSpaceSizeInBytes "
    "reserveSpace#reserveSpaceSizeInBytes")
CUGUARD_OPERANDS(attention_backward_weights, read,
    "^queries=qDesc ^keys=kDesc ^values=vDesc ^dout=doDesc weights#weightSizeInBytes >dweights#weightSizeInBytes "
    ">workSpace#workSpaceSizeInBytes reserveSpace#reserveSpaceSizeInBytes")
// clang-format on
