<root>
	<ClientServerEntities>
		<HangarVehicle/>
		<AreaDestructibles/>
		<FlockExotic/>
	</ClientServerEntities>
</root>
