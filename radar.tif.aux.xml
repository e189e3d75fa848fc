<PAMDataset>
  <PAMRasterBand band="1">
    <Description>hv</Description>
    <Metadata>
      <MDI key="STATISTICS_MINIMUM">0.36100000143051</MDI>
      <MDI key="STATISTICS_MAXIMUM">0.92699998617172</MDI>
      <MDI key="STATISTICS_MEAN">0.69413271739527</MDI>
      <MDI key="STATISTICS_STDDEV">0.10913785756834</MDI>
      <MDI key="STATISTICS_VALID_PERCENT">100</MDI>
    </Metadata>
  </PAMRasterBand>
</PAMDataset>
